import { DataError, UsageError } from '../../../errors.js';
import { describeOutputs, type Outputs } from '../../outputs.js';
import { deformableDetr, detr } from './detr.js';
import { finished } from './finished.js';
import type { Head, HeadHints } from './head.js';
import { detectionOutput, endToEnd } from './listed.js';
import { retinanet, ssd } from './split.js';
import { yolov5, yolov8, yolox } from './yolo.js';

export const heads: readonly Head[] = [
  yolov5,
  yolov8,
  yolox,
  endToEnd,
  ssd,
  detectionOutput,
  detr,
  deformableDetr,
  retinanet,
];

/** The heads whose shapes these outputs have. */
export const headsReading = (outputs: Outputs, hints: HeadHints): Head[] =>
  [finished, ...heads].filter((head) => head.read(outputs, hints));

/** The heads that the shapes and the values point to. */
export function likelyHeads(outputs: Outputs, hints: HeadHints): Head[] {
  if (finished.read(outputs, hints)) return [finished];
  const readings = heads.flatMap((head) => {
    const reading = head.read(outputs, hints);
    return reading?.plausible() ? [{ head, ...reading }] : [];
  });
  // A table of fractions can be read either way round. The right way has the known classes, or more boxes than classes.
  const signs = [
    ({ classes }: (typeof readings)[number]) => classes === undefined || classes === hints.classes,
    ({ classes = 0, rows }: (typeof readings)[number]) => rows > classes,
  ];
  const narrowed = signs.reduce((left, sign) => (left.some(sign) ? left.filter(sign) : left), readings);
  return narrowed.map(({ head }) => head);
}

/** `named` is the user's choice, and `stated` what the model's file says. */
export function chooseHead(outputs: Outputs, hints: HeadHints, named?: string, stated?: string): Head {
  const possible = headsReading(outputs, hints);
  if (possible.includes(finished)) return finished;
  const gives = `the model gives ${describeOutputs(outputs)}`;
  const asked = heads.find(({ name }) => name === named);
  if (asked && !possible.includes(asked))
    throw new DataError(`the head ${asked.name} has ${asked.form}, and ${gives}.`);
  const [likeliest, ...rivals] = likelyHeads(outputs, hints);
  const head = asked ?? possible.find(({ name }) => name === stated) ?? (rivals.length === 0 ? likeliest : undefined);
  if (head) return head;
  const choices = (likeliest ? [likeliest, ...rivals] : possible).map(({ name }) => `--set detection.head=${name}`);
  throw new UsageError([
    `${gives}, ${likeliest ? 'which fits more than one detection head' : 'whose values do not look like those of any detection head'}.`,
    `Say which it is: ${choices.join(' or ')}`,
  ]);
}
