import { isKnown } from '../tensor/tensor.js';
import { NO_HEADER, type Target } from './target.js';

export const stacked: Target = {
  name: 'stacked',
  summary:
    'One <subset>.npy an output, samples along its first axis in map order, ready for numpy.load with mmap_mode.',
  convention: 'stacked',
  extension: '.npy',
  stem: (name) => name,
  stacks: true,
  header: () => NO_HEADER,
  refuseTensors: ({ shape }) =>
    isKnown(shape)
      ? undefined
      : 'the samples of one array have one size, and these differ. Add a crop, or resize to one size.',
};
