import { npyHeader } from '../formats/npy.js';
import { headerless, readHeaderless } from './encodings.js';
import { refuseUneven } from './refusals.js';
import type { Target } from './target.js';

export const stacked: Target<'stacked'> = {
  name: 'stacked',
  summary:
    'One <subset>.npy per output, with the samples along its first axis in map order, ready for numpy.load with mmap_mode.',
  convention: 'stacked',
  sink: ({ spec: { dtype, shape } }) => ({
    encode: headerless,
    size: Number.POSITIVE_INFINITY,
    evenSized: true,
    file: ({ subset }) => `${subset}.npy`,
    head: ({ count }) => npyHeader(dtype, [count, ...shape.filter((length) => length !== null)]),
  }),
  read: readHeaderless,
  refuseTensors: (spec) => refuseUneven('the samples of one array have one size', spec),
};
