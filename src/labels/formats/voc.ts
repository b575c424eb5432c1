import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import type { Decision } from '../../decisions.js';
import { DataError, within } from '../../errors.js';
import { extensionOf, stemOf } from '../../formats/file-name.js';
import { compareBytewise } from '../../formats/folder.js';
import { readText } from '../../formats/text.js';
import { parseXml } from '../../formats/xml.js';
import { counted } from '../../wording.js';
import { categoriesOf } from '../categories.js';
import { companionFinder } from '../companions.js';
import type { LabelFormat } from '../format.js';
import { fitsOnlyTurned, type TrueBox } from '../truth.js';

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
  const source = z.object({ database: z.string() }).optional().catch(undefined);
  const schema = z.object({ annotation: z.object({ size, source, object: z.array(object).default([]) }) });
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

const FROM_ZERO: Decision = {
  subject: 'corners',
  choice: 'counted from 0',
  evidence: 'shown',
  source: 'corners at 0, or with fractions',
};

type VocAnnotation = ReturnType<ReturnType<typeof annotationReader>>;

/**
 * VOC counts pixels from 1, and both corners belong to the box. Other tools count from 0, which shows in a corner below
 * 1 or in fractions. `first` is the number of the first pixel, and `extra` what a box has beyond its corners' difference.
 */
function cornersOf(annotations: readonly VocAnnotation[]): { first: number; extra: number } {
  const boxes = annotations.flatMap(({ object, size }) => object.map(({ bndbox }) => ({ ...bndbox, ...size })));
  const fractional = boxes.filter(({ xmin, ymin, xmax, ymax }) => ![xmin, ymin, xmax, ymax].every(Number.isInteger));
  if (fractional.length * 10 > boxes.length) return { first: 0, extra: 0 };
  const isVocItself = annotations.every(({ source }) => /^The VOC20\d\d Database$/.test(source?.database ?? ''));
  if (isVocItself || boxes.every(({ xmin, ymin }) => xmin >= 1 && ymin >= 1)) return { first: 1, extra: 1 };
  // ImageNet's boxes end on their last pixel, so those at the picture's edge stop one short of its size.
  const gaps = boxes.flatMap(({ xmax, ymax, width = 0, height = 0 }) => [width - xmax, height - ymax]);
  return { first: 0, extra: gaps.includes(1) && !gaps.includes(0) ? 1 : 0 };
}

/** Pascal VOC's boxes: one XML file per picture, with its name. */
export const voc: LabelFormat = {
  name: "VOC's annotations",
  read({ path, contents, all, classes: list, wanted }) {
    const files = (contents ?? [basename(path)]).filter((name) => extensionOf(name) === '.xml');
    // VOC's own folder also holds masks.
    if (files.length === 0 || (contents && wanted === 'mask')) return undefined;
    const folder = contents ? path : dirname(path);
    const read = annotationReader();
    const annotations = new Map(files.map((file) => [file, read(join(folder, file))]));
    const used = new Set([...annotations.values()].flatMap(({ object }) => object.map(({ name }) => name)));
    const standard = VOC_CLASSES.split(' ');
    const isStandard = !list && [...used].every((name) => standard.includes(name));
    const names = isStandard ? standard : [...used].sort(compareBytewise);
    const { classes, renumber, warnings } = categoriesOf(names, list, path);
    const order = isStandard ? "VOC's own order" : 'sorted order (--classes gives another)';
    const fileOf = companionFinder(files, { path: folder, all });
    const { first, extra } = cornersOf([...annotations.values()]);
    const boxesOf = ({ object }: VocAnnotation) =>
      object.map(
        ({ name, difficult, bndbox: { xmin, ymin, xmax, ymax } }): TrueBox => ({
          label: names.indexOf(name),
          box: [xmin - first, ymin - first, xmax - xmin + extra, ymax - ymin + extra],
          ignore: /^(1|true)$/i.test(difficult ?? '') ? 'difficult' : undefined,
        }),
      );
    const upright =
      [...annotations.values()].some((each) => fitsOnlyTurned({ ...each.size, boxes: boxesOf(each) })) || undefined;
    const corners = first === 0 ? ', with corners that count from 0' : '';
    return {
      kind: 'boxes',
      origin: `${path}: VOC boxes in ${counted(classes.length, 'class', 'classes')}, in ${list ? `the order of ${list}` : order}${corners}`,
      classes,
      decisions: first === 0 ? [FROM_ZERO] : [],
      warnings,
      advice: 'Each picture needs an XML file of its own name. --select takes only those that have one.',
      names: () => files.map((file) => `${stemOf(file)}.jpg`),
      truthOf(subject) {
        const annotation = annotations.get(fileOf(subject) ?? '');
        if (!annotation) return undefined;
        return { kind: 'boxes', boxes: renumber(boxesOf(annotation)), ...annotation.size, upright };
      },
    };
  },
};
