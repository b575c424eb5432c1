import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { DataError, within } from '../../errors.js';
import { extensionOf, stemOf } from '../../formats/file-name.js';
import { compareBytewise } from '../../formats/folder.js';
import { readText } from '../../formats/text.js';
import { parseXml } from '../../formats/xml.js';
import { counted } from '../../wording.js';
import { categoriesOf } from '../categories.js';
import { companionFinder } from '../companions.js';
import type { LabelFormat } from '../format.js';
import type { TrueBox } from '../truth.js';

const VOC_CLASSES =
  'aeroplane bicycle bird boat bottle bus car cat chair cow diningtable dog horse motorbike person pottedplant sheep sofa train tvmonitor';

function annotationReader() {
  const number = z.string().min(1).transform(Number).pipe(z.number());
  const length = number.pipe(z.number().positive()).optional().catch(undefined);
  const object = z.object({
    name: z.string().min(1),
    difficult: z.string().optional(),
    bndbox: z.object({ xmin: number, ymin: number, xmax: number, ymax: number }),
  });
  const size = z.object({ width: length, height: length }).optional().catch(undefined);
  const schema = z.object({ annotation: z.object({ size, object: z.array(object).default([]) }) });
  return (path: string) => {
    const text = readText(path, 'the label file');
    const parsed = within(path, () => parseXml(text, { isArray: (tag) => tag === 'object' }));
    const { data, error } = schema.safeParse(parsed);
    if (data) return data.annotation;
    throw new DataError(
      `${path} is not one of VOC's annotations: ${error.issues[0]?.path.join('.')} is missing or wrong.`,
    );
  };
}

/** Pascal VOC's boxes: one XML file per picture, with its name. */
export const voc: LabelFormat = {
  name: "VOC's annotations",
  read({ path, contents, classes: list, wanted }) {
    const files = (contents ?? [basename(path)]).filter((name) => extensionOf(name) === '.xml');
    // VOC's own folder also holds masks.
    if (files.length === 0 || (contents && wanted === 'mask')) return undefined;
    const read = annotationReader();
    const annotations = new Map(files.map((file) => [file, read(join(contents ? path : dirname(path), file))]));
    const used = new Set([...annotations.values()].flatMap(({ object }) => object.map(({ name }) => name)));
    const standard = VOC_CLASSES.split(' ');
    const isStandard = !list && [...used].every((name) => standard.includes(name));
    const names = isStandard ? standard : [...used].sort(compareBytewise);
    const { classes, renumber, warnings } = categoriesOf(names, list, path);
    const order = isStandard ? "VOC's own order" : 'sorted order (--classes gives another)';
    const fileOf = companionFinder(files, path);
    return {
      kind: 'boxes',
      origin: `${path}: VOC boxes in ${counted(classes.length, 'class', 'classes')}, in ${list ? `the order of ${list}` : order}`,
      classes,
      warnings,
      advice: 'Each picture needs an XML file of its own name. --select takes only those that have one.',
      names: () => files.map((file) => `${stemOf(file)}.jpg`),
      truthOf({ name }) {
        const annotation = annotations.get(fileOf(name) ?? '');
        if (!annotation) return undefined;
        // Corners count from 1, and both belong to the box.
        const boxes = annotation.object.map(
          ({ name, difficult, bndbox: { xmin, ymin, xmax, ymax } }): TrueBox => ({
            label: names.indexOf(name),
            box: [xmin - 1, ymin - 1, xmax - xmin + 1, ymax - ymin + 1],
            ignore: /^(1|true)$/i.test(difficult ?? '') ? 'difficult' : undefined,
          }),
        );
        return { kind: 'boxes', boxes: renumber(boxes), ...annotation.size };
      },
    };
  },
};
