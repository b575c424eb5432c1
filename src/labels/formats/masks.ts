import { resolve } from 'node:path';
import { DataError } from '../../errors.js';
import { stemOf } from '../../formats/file-name.js';
import { readClassNames } from '../class-list.js';
import { companionFinder } from '../companions.js';
import type { LabelFormat } from '../format.js';

/** What datasets add to the name of a mask, or of its picture. */
const SUFFIX = /[_-](mask|seg|segmentation|labels?|gt|gtFine_labelTrainIds|leftImg8bit)$/i;

/** A folder with a palette or grey picture for each sample, in which a pixel's value is its class. */
export const masks: LabelFormat = {
  name: 'a folder of masks',
  read({ path, contents = [], classes }) {
    const pictures = contents.filter((name) => /\.(png|tiff?)$/i.test(name));
    // VOC's folder has masks of classes, and others of single objects.
    const ofClasses = pictures.filter((name) => /(^|\/)SegmentationClass\//.test(name));
    const files = ofClasses.length > 0 ? ofClasses : pictures;
    if (files.length === 0) return undefined;
    const suffixed = files.filter((file) => SUFFIX.test(stemOf(file)));
    const bySuffix = companionFinder(suffixed, path, (name) => stemOf(name).replace(SUFFIX, ''));
    const byStem = companionFinder(files, path);
    return {
      kind: 'mask',
      origin: `the masks in ${path}`,
      classes: classes ? readClassNames(classes) : undefined,
      warnings: [],
      advice: 'Each picture needs a mask of its own name. --select takes only those that have one.',
      names: () => files,
      truthOf({ name, root }) {
        const file = bySuffix(name) ?? byStem(name);
        if (!file) return undefined;
        if (root && resolve(root, name) === resolve(path, file))
          throw new DataError([
            `${name} is in the input, and would be its own mask.`,
            'Give a folder that holds only the masks. For one folder per class, give --labels folders.',
          ]);
        return { kind: 'mask', path: resolve(path, file) };
      },
    };
  },
};
