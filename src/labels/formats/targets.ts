import { resolve } from 'node:path';
import { stemOf } from '../../formats/file-name.js';
import { companionFinder } from '../companions.js';
import type { LabelFormat } from '../format.js';

/** What datasets add to the name of a target, and of its picture, as DIV2K's 0801x2.png has. */
const TARGET_SUFFIX = /[_-](hr|hq|gt|clean|sharp)$/i;
const PICTURE_SUFFIX = /([_-](lr|lq|noisy|blur))?([_-]?x[2348])?$/i;

/** A folder with the picture that the model should make of each sample. Masks look the same, so --task must ask for it. */
export const targets: LabelFormat = {
  name: 'a folder of target pictures',
  read(request) {
    const { path, contents = [], wanted } = request;
    const files = contents.filter((name) => /\.(png|jpe?g|bmp|tiff?|webp|p[gp]m)$/i.test(name));
    if (wanted !== 'picture' || files.length === 0) return undefined;
    const byStem = companionFinder(files, request);
    const bySuffix = companionFinder(files, request, {
      file: (name) => stemOf(name).replace(TARGET_SUFFIX, ''),
      sample: (name) => stemOf(name).replace(PICTURE_SUFFIX, ''),
    });
    return {
      kind: 'picture',
      origin: `the target pictures in ${path}`,
      warnings: [],
      advice: 'Each picture needs a target of its own path and name. --select takes only those that have one.',
      names: () => files,
      truthOf(subject) {
        const file = byStem(subject) ?? bySuffix(subject);
        return file === undefined ? undefined : { kind: 'picture', path: resolve(path, file) };
      },
    };
  },
};
