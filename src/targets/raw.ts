import { stemOf } from '../formats/file-name.js';
import { NO_HEADER, type Target } from './target.js';

export const raw: Target = {
  name: 'raw',
  summary: '<stem>.bin, headerless, for trtexec and the like.',
  convention: 'raw',
  extension: '.bin',
  stem: stemOf,
  header: () => NO_HEADER,
};
