import { resolve } from 'node:path';
import { DataError } from '../../errors.js';
import { bufferOf, withFile } from '../../formats/bytes.js';
import { stemOf } from '../../formats/file-name.js';
import { COLOUR_TYPE_AT, isPng } from '../../formats/picture/png.js';
import { categoriesOf } from '../categories.js';
import { readClassNames } from '../class-list.js';
import { findColourTable, readColourTable } from '../colour-table.js';
import { companionFinder } from '../companions.js';
import type { LabelFormat, LabelRequest } from '../format.js';
import type { TrueMask } from '../truth.js';

/** What datasets add to the name of a mask, and of its picture. */
const SUFFIX = /[_-](mask|seg|segmentation|labels?|gt|L|gt(Fine|Coarse)_label(Train)?Ids)$/i;
const PICTURE_SUFFIX = /_(leftImg8bit|sat)$/i;
/** Where a download holds several kinds of picture, the first of these that it has are the masks of classes. */
const CLASS_MASKS = [/(^|\/)SegmentationClass\//, /_labelTrainIds\.png$/, /_labelIds\.png$/, /./];
const IGNORED = 255;

/** The classes that Cityscapes scores, in the order of their trainIds, each with its labelId. */
const CITYSCAPES = Object.entries({
  road: 7,
  sidewalk: 8,
  building: 11,
  wall: 12,
  fence: 13,
  pole: 17,
  'traffic light': 19,
  'traffic sign': 20,
  vegetation: 21,
  terrain: 22,
  sky: 23,
  person: 24,
  rider: 25,
  car: 26,
  truck: 27,
  bus: 28,
  train: 31,
  motorcycle: 32,
  bicycle: 33,
});
const CITYSCAPES_IDS = 34;

interface MaskCoding extends Pick<TrueMask, 'colours' | 'levels'> {
  classes?: string[];
  /** For the summary. */
  how?: string;
  warnings?: string[];
}

function isGrey(path: string): boolean {
  const head = withFile(path, (bytes) => bufferOf(bytes.read(0, Math.min(bytes.size, COLOUR_TYPE_AT + 1))));
  return isPng(head) && [0, 4].includes(head[COLOUR_TYPE_AT] ?? 0);
}

function codingOf(first: string, { path, classes: list }: LabelRequest): MaskCoding {
  const listed = list ? readClassNames(list) : undefined;
  // A list of all of Cityscapes' ids says that the model gives those.
  if (/_gt(Fine|Coarse)_labelIds\.png$/.test(first) && (listed?.length ?? 0) < CITYSCAPES_IDS) {
    const { classes, own, warnings } = categoriesOf(
      CITYSCAPES.map(([name]) => name),
      list,
      path,
    );
    const levels = new Array<number>(CITYSCAPES_IDS).fill(IGNORED);
    for (const [index, [, id]] of CITYSCAPES.entries()) if (own.includes(index)) levels[id] = own.indexOf(index);
    return { classes, levels, warnings, how: "Cityscapes' labelIds as its 19 trainIds" };
  }
  const table = findColourTable(path);
  if (!table || isGrey(resolve(path, first))) return { classes: listed };
  const rows = readColourTable(table);
  const { classes, own, warnings } = categoriesOf(
    rows.map(({ name }) => name),
    list,
    table,
  );
  const labelOf = (index: number) => (own.includes(index) ? own.indexOf(index) : IGNORED);
  const colours = Object.fromEntries(rows.map(({ colour }, index) => [colour, labelOf(index)]));
  return { classes, colours, warnings, how: `the colours in ${table}` };
}

/** A folder with a picture for each sample, in which a pixel's level, palette index or colour is its class. */
export const masks: LabelFormat = {
  name: 'a folder of masks',
  read(request) {
    const { path, contents = [] } = request;
    const pictures = contents.filter((name) => /\.(png|tiff?)$/i.test(name));
    const kind = CLASS_MASKS.find((pattern) => pictures.some((name) => pattern.test(name)));
    const files = pictures.filter((name) => kind?.test(name));
    const suffixed = files.filter((file) => SUFFIX.test(stemOf(file)));
    const first = suffixed[0] ?? files[0];
    if (!first) return undefined;
    const bySuffix = companionFinder(suffixed, request, {
      file: (name) => stemOf(name).replace(SUFFIX, ''),
      sample: (name) => stemOf(name).replace(PICTURE_SUFFIX, ''),
    });
    const byStem = companionFinder(files, request);
    const { classes, how, warnings = [], ...coding } = codingOf(first, request);
    return {
      kind: 'mask',
      origin: `the masks in ${path}${how ? `, with ${how}` : ''}`,
      classes,
      warnings,
      advice: 'Each picture needs a mask of its own path and name. --select takes only those that have one.',
      names: () => files,
      truthOf(subject) {
        const { name, root } = subject;
        const file = bySuffix(subject) ?? byStem(subject);
        if (!file) return undefined;
        if (root && resolve(root, name) === resolve(path, file))
          throw new DataError([
            `${name} is in the input, and would be its own mask.`,
            'Give a folder that holds only the masks. For one folder per class, give --labels folders.',
          ]);
        return { kind: 'mask', path: resolve(path, file), ...coding };
      },
    };
  },
};
