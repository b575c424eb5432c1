import type { LabelFormat } from '../format.js';
import { imagenetNames, validationLabels, validationName, validationNumber } from '../imagenet.js';

/** The labels of ImageNet's 50,000 validation pictures, which come with the package. */
export const imagenetValidation: LabelFormat = {
  name: "ImageNet's validation labels",
  read({ path }) {
    if (path !== 'imagenet') return undefined;
    const labels = validationLabels();
    return {
      kind: 'class',
      origin: 'the built-in ImageNet validation map, by file name',
      classes: imagenetNames(),
      warnings: [],
      advice: '--labels imagenet is for files named ILSVRC2012_val_<number>.',
      names: () => Array.from({ length: labels.size }, (_, index) => `${validationName(index + 1)}.JPEG`),
      truthOf({ name }) {
        const label = labels.get(validationNumber(name));
        return label === undefined ? undefined : { kind: 'class', label };
      },
    };
  },
};
