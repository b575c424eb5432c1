import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { parse } from 'yaml';
import * as z from 'zod';
import { DataError, within } from '../../errors.js';
import { stemOf } from '../../formats/file-name.js';
import { isFolder, readText } from '../../formats/text.js';
import { itemAt } from '../../lists.js';
import { counted, some } from '../../wording.js';
import { categoriesOf } from '../categories.js';
import { readClassNames } from '../class-list.js';
import type { LabelFormat, LabelRequest, Subject } from '../format.js';
import type { TrueBox } from '../truth.js';
import { isLabelFile, labelFilesIn, labelFolderOf, labelPaths, type YoloFolders } from './yolo-files.js';

const CONFIGS = ['data.yaml', 'data.yml', 'dataset.yaml'];
const CLASS_LISTS = ['classes.txt', 'obj.names', 'classes.names', '_darknet.labels'];
/** Ultralytics' own tolerance for coordinates that were rounded. */
const SLACK = 0.01;

interface Dataset extends YoloFolders {
  names?: string[];
  /** The number of joints and of values for each, where those follow a box. Otherwise a long line is a polygon. */
  keypoints?: [joints: number, values: number];
}

function readConfig(path: string): Dataset {
  const split = z.union([z.string(), z.array(z.string())]).nullish();
  const name = z.coerce.string();
  const schema = z.object({
    path: z.string().nullish(),
    train: split,
    val: split,
    validation: split,
    test: split,
    names: z.union([z.array(name), z.record(z.string().regex(/^\d+$/), name)]).optional(),
    nc: z.int().min(1).max(1e5).optional(),
    kpt_shape: z.tuple([z.int().min(1), z.literal([2, 3])]).nullish(),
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
  const entries = [data.val ?? data.validation, data.test, data.train]
    .flat()
    .filter((entry) => typeof entry === 'string');
  const folders = [...entries, 'labels'].flatMap((entry) => {
    // A list of pictures, such as val2017.txt, is named after their folder.
    const places = /\.txt$/i.test(entry) ? [join('labels', stemOf(entry))] : [entry, entry.replace(/^\.\.\//, '')];
    return roots.flatMap((root) => places.map((place) => labelFolderOf(resolve(root, place)))).find(isFolder) ?? [];
  });
  const names = listed.map(([, name]) => name);
  return { home, folders: [...new Set(folders)], configured: true, names, keypoints: data.kpt_shape ?? undefined };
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
  const config = near(CONFIGS, above);
  const list = near(CLASS_LISTS, above.slice(0, 2));
  const about = config ? readConfig(config) : { names: list ? readClassNames(list) : undefined };
  const splits = new Set(files.flatMap((file) => /^(.*\/)?(val|valid|test|train)\d*\//.exec(file)?.[0] ?? []));
  const folders = [...splits]
    .sort()
    .reverse()
    .map((split) => resolve(path, split));
  return { ...about, home: resolve(path), configured: false, folders: folders.length > 0 ? folders : [resolve(path)] };
}

/** Ultralytics takes a joint that has no flag as marked, unless it lies at a negative place. */
function jointsIn(numbers: number[], values: number): number[] {
  if (values === 3) return numbers;
  return numbers.flatMap((y, i) =>
    i % 2 ? [itemAt(numbers, i - 1), y, Number(itemAt(numbers, i - 1) >= 0 && y >= 0)] : [],
  );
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
    const joints = keypoints && jointsIn(numbers.slice(4), keypoints[1]);
    return { label, box: [x - width / 2, y - height / 2, width, height], ...(joints?.length && { keypoints: joints }) };
  }
  const xs = points.filter((_, i) => i % 2 === 0);
  const ys = points.filter((_, i) => i % 2 === 1);
  const left = Math.min(...xs);
  const top = Math.min(...ys);
  return { label, box: [left, top, Math.max(...xs) - left, Math.max(...ys) - top], mask: [points] };
}

function readBoxes(path: string, dataset: Dataset): TrueBox[] {
  const lines = readText(path, 'the label file').split(/\r\n?|\n/);
  const boxes = lines.flatMap((text, i) =>
    text.trim() ? within(`${path}: line ${i + 1}`, () => boxOf(text, dataset)) : [],
  );
  // Ultralytics counts a repeated row once.
  return [...new Map(boxes.map((each) => [`${each.label} ${each.box}`, each])).values()];
}

/** The first file that has any object stands for all. */
function hasPolygons(files: Iterable<string>): boolean {
  for (const file of files) {
    const text = readText(file, 'the label file');
    if (text.trim()) return /^[ \t]*\S+([ \t]+\S+){6}/m.test(text);
  }
  return false;
}

/** Without pictures to go by, the labels are those of the first split that has any, under the pictures' likely names. */
function listedAlone({ folders }: Dataset): Map<string, string> {
  for (const folder of folders) {
    const files = labelFilesIn(folder);
    if (files.length > 0) return new Map(files.map((file) => [`${stemOf(file)}.jpg`, join(folder, file)]));
  }
  return new Map();
}

function nothingFound(origin: string, dataset: Dataset, all: readonly Subject[]): DataError {
  const files = [...listedAlone(dataset).values()].map((file) => relative(dataset.home, file));
  if (files.length === 0)
    return new DataError(`${origin} leads to no label file. YOLO's labels lie in a folder labels, beside images.`);
  return new DataError([
    `the names in ${origin} match no sample.`,
    `It has ${some(files)}, and the samples are ${some(all.map(({ root = '', name }) => join(root, name)))}.`,
    "Give the folder that holds these pictures' label files.",
  ]);
}

/** Ultralytics' and Darknet's boxes: one text file per picture. A picture that has no file has no objects. */
export const yolo: LabelFormat = {
  name: "YOLO's labels",
  read(request) {
    const dataset = datasetOf(request);
    if (!dataset) return undefined;
    const { path, classes: list, all } = request;
    const paths = all.length > 0 ? labelPaths(path, dataset, all) : listedAlone(dataset);
    if (paths.size === 0) throw nothingFound(path, dataset, all);
    const named = dataset.names && dataset.names[0] !== 'class0';
    const names = list && !named ? readClassNames(list) : dataset.names;
    const categories = names && categoriesOf(names, list, path);
    const parts = dataset.keypoints
      ? { joints: dataset.keypoints[0] }
      : hasPolygons(paths.values()) && { masks: true as const };
    return {
      kind: 'boxes',
      origin: `${path}: YOLO boxes${categories ? ` in ${counted(categories.classes.length, 'class', 'classes')}` : ''}`,
      classes: categories?.classes,
      warnings: categories?.warnings ?? [],
      names: () => [...paths.keys()],
      truthOf({ name }) {
        const file = paths.get(name);
        const boxes = file ? readBoxes(file, { ...dataset, names }) : [];
        return { kind: 'boxes', boxes: categories?.renumber(boxes) ?? boxes, fractions: true, ...parts };
      },
    };
  },
};
