// A head as data: the few independent choices from which one decoder reads any detector's outputs.
import * as z from 'zod';
import { counted } from '../../../wording.js';
import { said } from '../../figures.js';

const field = z.enum(['box', 'objectness', 'classes', 'extras', 'score', 'class', 'picture', 'count']);
export type Field = z.output<typeof field>;

const CODINGS = {
  corners: 'two corners',
  centre: 'a centre and a size',
  distances: "distances from the cell's point",
  bins: 'distributions of distances',
  cell: 'an offset in the cell and a logarithmic size',
  shift: "a shift from the cell's point and a size",
  yolov5: "YOLOv5's offsets from anchors",
  yolov3: "YOLOv3's exponential offsets from anchors",
  ssd: "SSD's offsets from anchors",
};
export type Coding = keyof typeof CODINGS;

const count = z.int().min(1);
export const anchorSizes = z
  .array(z.number().positive())
  .min(2)
  .refine((sizes) => sizes.length % 2 === 0, 'expected a width and a height for each anchor');

const choices = z.strictObject({
  /** The preset whose thresholds and usual fit apply. */
  like: z.string().optional(),
  /** What each output holds of a candidate, in order. On grids, each stride may have its own set of these outputs. */
  outputs: z.array(z.array(field).min(1)).min(1),
  /** The number of class scores, with any background. */
  classes: count.optional(),
  extras: count.optional(),
  /** Where an output's shape can be read both ways. */
  channels: z.enum(['first', 'last']).optional(),
  box: z.enum(Object.keys(CODINGS) as Coding[]),
  bins: count.optional(),
  yFirst: z.boolean().optional(),
  /** By default the values tell pixels from fractions, and distances are in strides. `content` leaves out the padding. */
  units: z.enum(['pixels', 'fractions', 'content']).optional(),
  strides: z.array(count).min(1).optional(),
  /** The number of candidates in a cell of each grid. */
  perCell: z.array(count).optional(),
  /** Where a cell's point lies in it, as a share of the stride. */
  offset: z.number().optional(),
  anchors: anchorSizes.optional(),
  /** What SSD's offsets of the centre and of the size are multiplied by. */
  variances: z.tuple([z.number(), z.number()]).optional(),
  /** A grid's rows run through all cells for one anchor, and then for the next. */
  anchorsFirst: z.boolean().optional(),
  /** A cell has all its boxes, then all its objectness values, then one set of class scores. */
  sharedClasses: z.boolean().optional(),
  /** The output has a table for each class. */
  byClass: z.boolean().optional(),
  /** The fields that come as logits. */
  sigmoid: z.array(field).optional(),
  softmax: z.boolean().optional(),
  background: z.enum(['first', 'last']).optional(),
  /** Where the classes are category ids, what to add to get the id. */
  ids: z.int().optional(),
  /** The model needs no suppression. */
  suppressed: z.boolean().optional(),
});

export type HeadDescription = z.output<typeof choices>;

export const holds = ({ outputs }: Pick<HeadDescription, 'outputs'>, name: Field): boolean =>
  outputs.some((fields) => fields.includes(name));

export const usesAnchors = ({ box }: HeadDescription): boolean => ['yolov5', 'yolov3', 'ssd'].includes(box);

function lackOf(head: HeadDescription): string | undefined {
  const { box, strides, perCell, anchors } = head;
  if (!holds(head, 'box')) return 'a box among its outputs';
  if (!holds(head, 'classes') && !holds(head, 'score')) return 'classes or a score among its outputs';
  if (holds(head, 'classes') && !head.classes) return 'the number of classes';
  if (holds(head, 'extras') && !head.extras) return 'the number of extras';
  if (box === 'bins' && !head.bins) return 'the number of bins';
  if (box !== 'corners' && box !== 'centre' && !strides) return 'strides';
  if (perCell && perCell.length !== strides?.length) return 'one perCell for each stride';
  const places = perCell?.reduce((total, each) => total + each) ?? strides?.length ?? 0;
  return usesAnchors(head) && anchors?.length !== 2 * places ? counted(places, 'anchor') : undefined;
}

export const headDescription = choices.superRefine((head, context) => {
  const lack = lackOf(head);
  if (lack) context.addIssue({ code: 'custom', message: `this head needs ${lack}` });
});

export function widthOf(head: Pick<HeadDescription, 'bins' | 'classes' | 'extras'>, name: Field): number {
  if (name === 'box') return 4 * (head.bins ?? 1);
  return name === 'classes' || name === 'extras' ? (head[name] ?? 0) : 1;
}

/** Undefined where the model gives only its choice. */
export const classCountOf = ({ classes, background }: HeadDescription): number | undefined =>
  classes && classes - Number(background !== undefined);

const MOST_ANCHORS_SHOWN = 9;

function anchorWords(anchors: readonly number[]): string {
  if (anchors.length > 2 * MOST_ANCHORS_SHOWN) return counted(anchors.length / 2, 'anchor');
  return `anchors ${anchors.map((size) => Number(size.toFixed(2))).join(',')}`;
}

function scoreWords(head: HeadDescription): string {
  const classes = classCountOf(head);
  if (classes === undefined) {
    if (head.ids === undefined) return 'a score and a class from 0';
    return `a score and a category id${head.ids ? ` less ${head.ids}` : ''}`;
  }
  return said([
    holds(head, 'objectness') && 'objectness and',
    counted(classes, 'class', 'classes'),
    head.softmax ? 'by softmax' : head.sigmoid?.includes('classes') && 'by sigmoid',
    head.background && `with the background ${head.background}`,
  ]).join(' ');
}

export function inWords(head: HeadDescription): string {
  const { box, bins, strides, offset, anchors, extras } = head;
  return said([
    `boxes as ${CODINGS[box]}${bins ? ` in ${bins} bins` : ''}${head.yFirst ? ', y first' : ''}`,
    strides && `strides ${strides.join(', ')}${offset ? " from the cells' middles" : ''}`,
    anchors && anchorWords(anchors),
    scoreWords(head),
    extras !== undefined && counted(extras, 'further value'),
    head.suppressed && 'no suppression needed',
  ]).join('; ');
}
