import { stemOf } from '../formats/file-name.js';
import { headerless, readHeaderless } from './encodings.js';
import type { Target } from './target.js';

export const raw: Target = {
  name: 'raw',
  summary: '<stem>.bin, headerless, for trtexec and the like.',
  convention: 'raw',
  sink: () => ({ encode: headerless, stem: stemOf, extension: '.bin' }),
  read: readHeaderless,
};
