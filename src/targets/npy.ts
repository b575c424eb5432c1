import { npyHeader } from '../formats/npy.js';
import type { Target } from './target.js';

export const npy: Target = {
  name: 'npy',
  summary: '<name>.npy, the source extension kept, no batch axis: what numpy.save writes.',
  convention: 'npy',
  extension: '.npy',
  stem: (name) => name,
  header: npyHeader,
};
