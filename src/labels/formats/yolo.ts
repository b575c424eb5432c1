import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { parse } from 'yaml';
import * as z from 'zod';
import { DataError, within } from '../../errors.js';
import { stemOf } from '../../formats/file-name.js';
import { filesBelow, isHidden } from '../../formats/folder.js';
import { isFolder, readText } from '../../formats/text.js';
import { counted, some } from '../../wording.js';
import { categoriesOf } from '../categories.js';
import { readClassNames } from '../class-list.js';
import { companionFinder } from '../companions.js';
import type { LabelFormat, LabelRequest, Subject } from '../format.js';
import type { TrueBox } from '../truth.js';

const CONFIGS = ['data.yaml', 'data.yml', 'dataset.yaml'];
const CLASS_LISTS = ['classes.txt', 'obj.names', 'classes.names', '_darknet.labels'];
/** Ultralytics' own tolerance for coordinates that were rounded. */
const SLACK = 0.01;

interface Dataset {
  /** The folder of each split's labels, the validation split first. */
  folders: string[];
  names?: string[];
  /** Whether the numbers after a box are keypoints rather than a polygon. */
  keypoints?: boolean;
}

const isLabelFile = (name: string) =>
  /\.txt$/i.test(name) && !isHidden(name) && !/^(classes\.txt|readme)/i.test(basename(name));

/** YOLO's rule: the last folder called images becomes labels. */
function swapped(path: string): string {
  const parts = path.split(sep);
  return parts.includes('images') ? parts.with(parts.lastIndexOf('images'), 'labels').join(sep) : path;
}

function readConfig(path: string): Dataset {
  const split = z.union([z.string(), z.array(z.string())]).nullish();
  const name = z.coerce.string();
  const schema = z.object({
    path: z.string().nullish(),
    train: split,
    val: split,
    test: split,
    names: z.union([z.array(name), z.record(z.string().regex(/^\d+$/), name)]).optional(),
    nc: z.int().min(1).max(1e5).optional(),
    kpt_shape: z.unknown().optional(),
  });
  const text = readText(path, 'the label file');
  const { data } = schema.safeParse(within(path, () => parse(text)));
  if (!data || !(data.names || data.nc))
    throw new DataError(`${path} is not YOLO's data.yaml, which has names (a list, or a map from 0) or nc, and val.`);
  const listed = Object.entries(data.names ?? Array.from({ length: Number(data.nc) }, (_, index) => `class${index}`));
  if (listed.some(([key], index) => key !== String(index)))
    throw new DataError(`${path}: its names must count from 0, with none left out.`);

  // `path` is often that of its author's machine, and Roboflow's splits start with a ../ that Ultralytics drops.
  const home = dirname(resolve(path));
  const roots = [resolve(home, data.path ?? ''), resolve(home, basename(data.path ?? '')), home];
  const entries = [data.val, data.test, data.train].flat().filter((entry) => typeof entry === 'string');
  const folders = [...entries, 'labels'].flatMap((entry) => {
    // A list of pictures, such as val2017.txt, is named after their folder.
    const places = /\.txt$/i.test(entry) ? [join('labels', stemOf(entry))] : [entry, entry.replace(/^\.\.\//, '')];
    return roots.flatMap((root) => places.map((place) => swapped(resolve(root, place)))).find(isFolder) ?? [];
  });
  return { folders: [...new Set(folders)], names: listed.map(([, name]) => name), keypoints: Boolean(data.kpt_shape) };
}

function datasetOf({ path, contents }: LabelRequest): Dataset | undefined {
  if (!contents) return /\.ya?ml$/i.test(path) ? readConfig(path) : undefined;
  const own = CONFIGS.find((name) => contents.includes(name));
  if (own) return readConfig(join(path, own));
  const files = contents.filter(isLabelFile);
  const isBoxes = (file: string) =>
    /^\s*\d[\d.]*([ \t]+[-\d.e]+){4,}\s*$/m.test(readText(join(path, file), 'the label file'));
  if (!files.slice(0, 200).some(isBoxes)) return undefined;
  const above = ['.', '..', '../..'].map((step) => resolve(path, step));
  const near = (names: string[], folders: string[]) =>
    folders.flatMap((folder) => names.map((name) => join(folder, name))).find(existsSync);
  const [config, list] = [near(CONFIGS, above), near(CLASS_LISTS, above.slice(0, 2))];
  const about = config ? readConfig(config) : { names: list ? readClassNames(list) : undefined };
  const splits = new Set(files.flatMap((file) => /^(.*\/)?(val|valid|test|train)\d*\//.exec(file)?.[0] ?? []));
  const folders = [...splits]
    .sort()
    .reverse()
    .map((split) => resolve(path, split));
  return { ...about, folders: folders.length > 0 ? folders : [resolve(path)] };
}

function boxOf(text: string, { names, keypoints }: Dataset): TrueBox {
  const [label = -1, ...numbers] = text.trim().split(/\s+/).map(Number);
  const isPolygon = numbers.length > 5 && !keypoints;
  const points = isPolygon ? numbers : numbers.slice(0, 4);
  if (!Number.isInteger(label) || label < 0 || points.length < 4 || points.length % 2 || points.some(Number.isNaN))
    throw new DataError(`"${text.slice(0, 60)}" is not a class and a box: centre x, centre y, width and height.`);
  if (points.some((value) => value < -SLACK || value > 1 + SLACK))
    throw new DataError(`"${text.slice(0, 60)}" is not in fractions of the picture's size, from 0 to 1.`);
  if (names && label >= names.length)
    throw new DataError(`the class is ${label}, and there are ${counted(names.length, 'name')}, which count from 0.`);
  if (!isPolygon) {
    const [x = 0, y = 0, width = 0, height = 0] = points;
    return { label, box: [x - width / 2, y - height / 2, width, height] };
  }
  const [xs, ys] = [points.filter((_, i) => i % 2 === 0), points.filter((_, i) => i % 2 === 1)];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return { label, box: [left, top, Math.max(...xs) - left, Math.max(...ys) - top] };
}

function readBoxes(path: string, dataset: Dataset): TrueBox[] {
  const lines = readText(path, 'the label file').split(/\r\n?|\n/);
  return lines.flatMap((text, i) => (text.trim() ? within(`${path}: line ${i + 1}`, () => boxOf(text, dataset)) : []));
}

/** Splits may use the same names, so a picture's own place decides first, and then the first split that fits. */
function labelFiles(origin: string, { folders }: Dataset, all: readonly Subject[]) {
  const splits = folders.map((folder) => {
    const files = [...filesBelow(folder)].filter(isLabelFile).sort();
    return { folder, files, find: companionFinder(files, folder) };
  });
  const byRule = ({ root, name }: Subject) => {
    const path = root && swapped(resolve(root, `${stemOf(name)}.txt`));
    return path &&
      path !== resolve(root, `${stemOf(name)}.txt`) &&
      folders.some((folder) => path.startsWith(folder + sep))
      ? path
      : undefined;
  };
  const filled = splits.filter(({ files }) => files.length > 0);
  const [first] = filled;
  if (!first)
    throw new DataError(`${origin} leads to no label file. YOLO's labels lie in a folder labels, beside images.`);
  const split = all.length === 0 ? first : filled.find(({ find }) => all.some(({ name }) => find(name)));
  if (!split)
    throw new DataError([
      `the names in ${origin} match no sample.`,
      `It has ${some(first.files)}, and the samples are ${some(all.map(({ name }) => name))}.`,
    ]);
  const pathOf = (subject: Subject) => {
    const ruled = byRule(subject);
    if (ruled && existsSync(ruled)) return ruled;
    const file = ruled && !ruled.startsWith(split.folder + sep) ? undefined : split.find(subject.name);
    return file && join(split.folder, file);
  };
  return { files: split.files, pathOf };
}

/** Ultralytics' and Darknet's boxes: one text file per picture. A picture that has no file has no objects. */
export const yolo: LabelFormat = {
  name: "YOLO's labels",
  read(request) {
    const dataset = datasetOf(request);
    if (!dataset) return undefined;
    const { path, classes: list, all } = request;
    const { files, pathOf } = labelFiles(path, dataset, all);
    const named = dataset.names && dataset.names[0] !== 'class0';
    const names = list && !named ? readClassNames(list) : dataset.names;
    const categories = names && categoriesOf(names, list, path);
    return {
      kind: 'boxes',
      origin: `${path}: YOLO boxes${categories ? ` in ${counted(categories.classes.length, 'class', 'classes')}` : ''}`,
      classes: categories?.classes,
      warnings: categories?.warnings ?? [],
      names: () => files.map((file) => `${stemOf(file)}.jpg`),
      truthOf(subject) {
        const file = pathOf(subject);
        const boxes = file ? readBoxes(file, { ...dataset, names }) : [];
        return { kind: 'boxes', boxes: categories?.renumber(boxes) ?? boxes, fractions: true };
      },
    };
  },
};
