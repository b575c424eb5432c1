import { join } from 'node:path';
import * as z from 'zod';
import { DataError, located, within } from '../../errors.js';
import { type Bytes, withFile } from '../../formats/bytes.js';
import { extensionOf } from '../../formats/file-name.js';
import {
  addSpan,
  type JsonSpan,
  jsonItems,
  jsonItemsAt,
  jsonObjectAround,
  rereadable,
} from '../../formats/json-list.js';
import { readText } from '../../formats/text.js';
import { itemAt } from '../../lists.js';
import { counted } from '../../wording.js';
import { categoriesOf } from '../categories.js';
import type { LabelFormat, LabelRequest } from '../format.js';
import { rowFinder } from '../name-index.js';
import { fitsOnlyTurned, type TrueBox, type TrueBoxes } from '../truth.js';

const WHAT = 'the label file';
const LOCATED_BYTES = 100e6;

function schemas() {
  const id = z.union([z.number(), z.string()]);
  const size = z.number().positive().optional().catch(undefined);
  const annotation = z.object({
    image_id: id,
    category_id: z.int(),
    bbox: z.tuple([z.number(), z.number(), z.number(), z.number()]),
    area: z.number().nullish(),
    iscrowd: z.union([z.number(), z.boolean()]).nullish(),
    // Boxes can be scored whatever these hold, so they are checked only where they are used.
    segmentation: z.custom<TrueBox['mask']>().optional(),
    keypoints: z.custom<number[]>().optional(),
  });
  const whole = z.object({
    images: z.array(z.object({ id, file_name: z.string(), width: size, height: size })),
    categories: z.array(z.object({ id: z.int(), name: z.coerce.string() })),
    // They have been taken out, to be read one by one.
    annotations: z.array(z.never()),
  });
  return { annotation, whole };
}

type CocoAnnotation = z.output<ReturnType<typeof schemas>['annotation']>;

/** `place` leads from the whole file to `json`. */
function checked<T>(schema: z.ZodType<T>, json: unknown, path: string, ...place: PropertyKey[]): T {
  const { data, error } = schema.safeParse(json);
  if (!error) return data;
  const [issue] = error.issues;
  throw new DataError([
    `${path} is JSON, but not COCO's annotations: ${[...place, ...(issue?.path ?? [])].join('.') || 'the whole'}: ${issue?.message}.`,
    "COCO's annotations have images, annotations with a bbox each, and categories. A list of class names goes to --classes.",
  ]);
}

/** Tools write an empty list where an object has no mask or no joints. */
const isFilled = (part: object | undefined) => Boolean(part) && !(Array.isArray(part) && part.length === 0);

/** Checks every annotation, and notes where each picture's lie. With their polygons, they would fill the memory. */
function indexOf(bytes: Bytes, path: string) {
  const { annotation, whole } = schemas();
  const { rest, list } = jsonObjectAround(bytes, 'annotations') ?? { rest: JSON.parse(readText(path, WHAT)) };
  const { images, categories } = checked(whole, rest, path);
  categories.sort((a, b) => a.id - b.id);
  const labels = new Map(categories.map(({ id }, index) => [id, index]));
  // Some tools write a picture's id as a number in one list and as text in the other.
  const byId = new Map(images.map((image) => [String(image.id), { image, spans: [] as JsonSpan[], far: [0, 0] }]));
  if (byId.size < images.length) throw new DataError(`${path} gives two pictures the same id.`);
  const parts: Pick<TrueBoxes, 'masks' | 'joints'> = {};
  let firstId: CocoAnnotation['image_id'] | undefined;
  let index = 0;
  for (const { start, end, value } of list ? jsonItems(bytes, list) : []) {
    const { image_id, category_id, bbox, segmentation, keypoints } = checked(
      annotation,
      value,
      path,
      'annotations',
      index++,
    );
    if (!labels.has(category_id))
      throw new DataError(
        `${path}: annotation ${index} has the category ${category_id}, which is not among its categories.`,
      );
    firstId ??= image_id;
    if (isFilled(segmentation)) parts.masks = true;
    if (keypoints && isFilled(keypoints)) parts.joints ??= Math.ceil(keypoints.length / 3);
    const own = byId.get(String(image_id));
    if (!own) continue;
    own.far = own.far.map((far, axis) => Math.max(far, itemAt(bbox, axis) + itemAt(bbox, axis + 2)));
    addSpan(own.spans, start, end);
  }
  const pictures = [...byId.values()];
  if (firstId !== undefined && pictures.every(({ spans }) => spans.length === 0))
    throw new DataError(`${path}: no annotation is for one of its images. The first has the image_id ${firstId}.`);
  const isTurned = ({ image, far: [right = 0, bottom = 0] }: (typeof pictures)[number]) =>
    fitsOnlyTurned({ ...image, boxes: [{ label: 0, box: [0, 0, right, bottom] }] });
  return { pictures, categories, labels, parts, upright: pictures.some(isTurned) || undefined };
}

function readIndex(bytes: Bytes, path: string): ReturnType<typeof indexOf> {
  try {
    return indexOf(bytes, path);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    // Only parsing the whole says where in the file the fault is.
    const text = bytes.size < LOCATED_BYTES && readText(path, WHAT);
    if (text) within(path, () => JSON.parse(text));
    throw located(path, error);
  }
}

/** A folder stands for its one JSON file, as Roboflow's exports have it. */
function fileOf({ path, contents }: LabelRequest): string | undefined {
  if (!contents) {
    const start = withFile(path, (bytes) => new TextDecoder().decode(bytes.read(0, Math.min(bytes.size, 256))));
    return extensionOf(path) === '.json' || /^\s*\{\s*"/.test(start) ? path : undefined;
  }
  const [only, other] = contents.filter((name) => /(coco|instances|annotations)[^/]*\.json$/i.test(name));
  const instances = contents.filter((name) => /(^|\/)instances_[^/]*\.json$/.test(name));
  if (only && other && instances.length !== 1)
    throw new DataError(`${path} holds several of COCO's files, such as ${only} and ${other}. Give one as --labels.`);
  return only && join(path, instances[0] ?? only);
}

/** COCO's object annotations. A class is an index into the categories, sorted by id. */
export const coco: LabelFormat = {
  name: "COCO's annotations",
  read(request) {
    const path = fileOf(request);
    if (!path) return undefined;
    const withBytes = rereadable(path, WHAT);
    const { pictures, categories, labels, parts, upright } = withBytes((bytes) => readIndex(bytes, path));
    const names = categories.map(({ name }) => name);
    const { classes, own, renumber, warnings } = categoriesOf(names, request.classes, path);
    const boxOf = ({ category_id, bbox, area, iscrowd, segmentation, keypoints }: CocoAnnotation): TrueBox => ({
      label: labels.get(category_id) ?? -1,
      box: bbox,
      area: area ?? undefined,
      ignore: iscrowd ? 'crowd' : undefined,
      ...(isFilled(segmentation) && { mask: segmentation }),
      ...(isFilled(keypoints) && { keypoints }),
    });
    let latest: { spans: JsonSpan[]; boxes: TrueBox[] } | undefined;
    function boxesAt(spans: JsonSpan[]): TrueBox[] {
      if (latest?.spans !== spans) {
        const items = withBytes((bytes) => spans.flatMap((span) => jsonItemsAt(bytes, span) as CocoAnnotation[]));
        latest = { spans, boxes: renumber(items.map(boxOf)) };
      }
      return latest.boxes;
    }
    const rows = pictures.map(({ image, spans }) => ({ name: image.file_name, image, spans }));
    const rowsOf = rowFinder(rows, request.all, path);
    return {
      kind: 'boxes',
      origin: `${path}: COCO boxes in ${counted(classes.length, 'category', 'categories')}`,
      classes,
      categoryIds: own.map((at) => categories[at]?.id ?? -1),
      warnings,
      advice: 'Give the annotations of these pictures, or take only the annotated ones with --select.',
      names: () => rows.map(({ name }) => name),
      truthOf(subject) {
        const [found, other] = rowsOf(subject);
        if (!found) return undefined;
        if (other) throw new DataError(`${subject.name} could be ${found.name} or ${other.name} of ${path}.`);
        const { id, width, height } = found.image;
        return {
          kind: 'boxes',
          get boxes() {
            return boxesAt(found.spans);
          },
          imageId: id,
          width,
          height,
          upright,
          ...parts,
        };
      },
    };
  },
};
