// Restoration and text take a picture whole, and so can give it to a model whose size is free.
import { UsageError } from '../../errors.js';
import type { Truth } from '../../labels/truth.js';
import type { Demand } from '../../models/demand.js';
import { formatShape } from '../../tensor/tensor.js';
import type { Choice, Question } from '../candidate.js';
import { geometries } from './geometries.js';

/** PaddleOCR pads with 0 after it has scaled the pixels from -1 to 1. */
const MIDDLE_GREY = 128;

const fitted = (description: string, fit: Record<string, unknown>): Choice => ({
  description,
  set: { fit: { method: 'opencv-linear', ...fit } },
});

/** The input's height and width, each null where it is free. */
function sidesOf({ shape }: Demand): (number | null)[] {
  const lengths = shape?.slice(1) ?? [null, null];
  const channels = lengths.findIndex((length) => length === 1 || length === 3);
  return lengths.length === 3 ? lengths.toSpliced(Math.max(channels, 0), 1) : lengths;
}

function lineQuestion(demand: Demand): Question {
  const [height, width] = sidesOf(demand);
  if (!height) {
    const { shape, origin } = demand;
    const example = shape?.with(0, 1).map((length) => length ?? '?');
    throw new UsageError([
      `${origin} is ${shape ? formatShape(shape) : 'of any shape'}, and nothing states the height of its lines.`,
      `Give the height that the model was trained at, which is 48 for PaddleOCR: --shape '${example?.join().replace('?', '<height>') ?? '1,3,<height>,?'}'`,
    ]);
  }
  const subject = 'geometry';
  if (!width) {
    const choice = fitted(`${height} high and in proportion`, { mode: 'height', size: height, fill: MIDDLE_GREY });
    return { subject, choices: [choice], statedBy: "the model's width is free" };
  }
  const padded = (name: string, fill: number) => fitted(`in proportion, padded with ${name}`, { mode: 'line', fill });
  return {
    subject,
    choices: [padded('grey', MIDDLE_GREY), geometries.stretch, padded('black', 0), padded('white', 255)],
  };
}

/** Undefined for other kinds of truth. */
export function uncroppedGeometry(demand: Demand, kind: Truth['kind'] | undefined): Question | undefined {
  if (kind === 'text') return lineQuestion(demand);
  if (kind !== 'picture') return undefined;
  const isFree = sidesOf(demand).every((length) => length === null);
  const choice = isFree ? fitted('each picture at its own size', { mode: 'keep' }) : geometries.stretch;
  return {
    subject: 'geometry',
    choices: [choice],
    statedBy: isFree ? "the model's size is free" : 'the targets are whole',
  };
}
