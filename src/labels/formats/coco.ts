import { join } from 'node:path';
import * as z from 'zod';
import { DataError, within } from '../../errors.js';
import { withFile } from '../../formats/bytes.js';
import { extensionOf } from '../../formats/file-name.js';
import { readText } from '../../formats/text.js';
import { counted } from '../../wording.js';
import { categoriesOf } from '../categories.js';
import type { LabelFormat, LabelRequest } from '../format.js';
import { rowFinder } from '../name-index.js';
import { fitsOnlyTurned, type TrueBox } from '../truth.js';

function parse(path: string) {
  const id = z.union([z.number(), z.string()]);
  const size = z.number().positive().optional().catch(undefined);
  const schema = z.object({
    images: z.array(z.object({ id, file_name: z.string(), width: size, height: size })),
    categories: z.array(z.object({ id: z.int(), name: z.coerce.string() })),
    annotations: z.array(
      z.object({
        image_id: id,
        category_id: z.int(),
        bbox: z.tuple([z.number(), z.number(), z.number(), z.number()]),
        area: z.number().nullish(),
        iscrowd: z.union([z.number(), z.boolean()]).nullish(),
        // Boxes can be scored whatever these hold, so they are checked only where they are used.
        segmentation: z.custom<TrueBox['mask']>().optional(),
        keypoints: z.custom<number[]>().optional(),
      }),
    ),
  });
  const text = readText(path, 'the label file');
  const json: unknown = within(path, () => JSON.parse(text));
  const { data, error } = schema.safeParse(json);
  if (data) return data;
  const [issue] = error.issues;
  throw new DataError([
    `${path} is JSON, but not COCO's annotations: ${issue?.path.join('.') || 'the whole'}: ${issue?.message}.`,
    "COCO's annotations have images, annotations with a bbox each, and categories. A list of class names goes to --classes.",
  ]);
}

/** Tools write an empty list where an object has no mask or no joints. */
const isFilled = (part: object | undefined) => Boolean(part) && !(Array.isArray(part) && part.length === 0);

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
    const { images, categories, annotations } = parse(path);
    categories.sort((a, b) => a.id - b.id);
    const labels = new Map(categories.map(({ id }, index) => [id, index]));
    // Some tools write a picture's id as a number in one list and as text in the other.
    const objects = new Map(images.map(({ id }): [string, TrueBox[]] => [String(id), []]));
    if (objects.size < images.length) throw new DataError(`${path} gives two pictures the same id.`);
    const [first] = annotations;
    if (first && !annotations.some(({ image_id }) => objects.has(String(image_id))))
      throw new DataError(
        `${path}: no annotation is for one of its images. The first has the image_id ${first.image_id}.`,
      );
    for (const [
      index,
      { image_id, category_id, bbox, area, iscrowd, segmentation, keypoints },
    ] of annotations.entries()) {
      const label = labels.get(category_id);
      if (label === undefined)
        throw new DataError(
          `${path}: annotation ${index + 1} has the category ${category_id}, which is not among its categories.`,
        );
      objects.get(String(image_id))?.push({
        label,
        box: bbox,
        area: area ?? undefined,
        ignore: iscrowd ? 'crowd' : undefined,
        ...(isFilled(segmentation) && { mask: segmentation }),
        ...(isFilled(keypoints) && { keypoints }),
      });
    }
    const upright =
      images.some((image) => fitsOnlyTurned({ ...image, boxes: objects.get(String(image.id)) ?? [] })) || undefined;
    const jointed = annotations.find(({ keypoints }) => isFilled(keypoints))?.keypoints;
    const parts = {
      ...(annotations.some(({ segmentation }) => isFilled(segmentation)) && { masks: true as const }),
      ...(jointed && { joints: Math.ceil(jointed.length / 3) }),
    };
    const names = categories.map(({ name }) => name);
    const { classes, own, renumber, warnings } = categoriesOf(names, request.classes, path);
    const rows = images.map((image) => ({ name: image.file_name, image }));
    const rowsOf = rowFinder(rows, request.all, path);
    return {
      kind: 'boxes',
      origin: `${path}: COCO boxes in ${counted(classes.length, 'category', 'categories')}`,
      classes,
      categoryIds: own.map((at) => categories[at]?.id ?? -1),
      warnings,
      advice: 'Give the annotations of these pictures, or take only the annotated ones with --select.',
      names: () => images.map(({ file_name }) => file_name),
      truthOf(subject) {
        const [found, other] = rowsOf(subject);
        if (!found) return undefined;
        if (other) throw new DataError(`${subject.name} could be ${found.name} or ${other.name} of ${path}.`);
        const { id, width, height } = found.image;
        return {
          kind: 'boxes',
          boxes: renumber(objects.get(String(id)) ?? []),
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
