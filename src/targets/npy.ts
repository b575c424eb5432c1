import { npyEncoder, readNpy } from './encodings.js';
import type { Target } from './target.js';

export const npy: Target<'npy'> = {
  name: 'npy',
  summary: '<name>.npy, the source extension kept, no batch axis: what numpy.save writes.',
  convention: 'npy',
  sink: () => ({ encode: npyEncoder(), stem: (name) => name, extension: '.npy' }),
  read: readNpy,
};
