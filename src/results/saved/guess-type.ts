// A harness's files state no type. For a classifier, their size and content usually tell it.

import { elementSize } from '../../check/content.js';
import { UsageError } from '../../errors.js';
import { itemAt, sum } from '../../lists.js';
import { type DType, integerRange, sizeOf, toNumbers, viewAs } from '../../tensor/dtype.js';
import { grouped } from '../../wording.js';

const isClass = (value: number) => Number.isInteger(value) && value >= -1 && value < 1e6;
const isScore = (value: number) => value === 0 || (Math.abs(value) < 1e4 && Math.abs(value) > 1e-12);

const valuesOf = (examples: readonly Uint8Array[], dtype: DType) =>
  examples.map((bytes) => [...toNumbers(viewAs(dtype, bytes), dtype)]);

/** The type, where each result is one class. */
export const choiceType = (examples: readonly Uint8Array[]): DType | undefined =>
  (['int32', 'int64', 'float32'] as const).find(
    (dtype) => sizeOf(dtype) === examples[0]?.length && valuesOf(examples, dtype).flat().every(isClass),
  );

/** Works out the type from some results, all of one size, and from the highest label. */
export function guessType(examples: readonly Uint8Array[], highestLabel: number): DType {
  const choice = choiceType(examples);
  if (choice) return choice;

  const { length } = itemAt(examples, 0);
  const valuesAs = (dtype: DType) => valuesOf(examples, dtype);
  const classesAs = (dtype: DType) => length / sizeOf(dtype);
  const sumsToOne = (dtype: DType) => valuesAs(dtype).every((values) => Math.abs(sum(values) - 1) < 0.02);
  const holdsScores = (dtype: DType) =>
    valuesAs(dtype).flat().filter(isScore).length >= 0.98 * examples.length * classesAs(dtype);
  const hasItsRhythm = (dtype: DType) =>
    examples.length * length >= 512 && elementSize(Buffer.concat(examples)) === sizeOf(dtype);
  const hasUsualCount = (dtype: DType) => [highestLabel + 1, 1000, 1001].includes(classesAs(dtype));
  // With two classes, one float32 is a score for the second.
  if (length === 4 && highestLabel < 2 && !sumsToOne('float16') && holdsScores('float32')) return 'float32';
  const fitting = (['float32', 'float16', 'float64'] as const).filter(
    (dtype) => Number.isInteger(classesAs(dtype)) && classesAs(dtype) >= Math.max(highestLabel, 2),
  );
  const [only, rival] = [sumsToOne, holdsScores, hasItsRhythm, hasUsualCount].reduce(
    (left, sign) => (left.some(sign) ? left.filter(sign) : left),
    fitting.filter((dtype) => sumsToOne(dtype) || holdsScores(dtype)),
  );
  if (only && !rival && sumsToOne(only)) return only;
  // Quantised probabilities add up to nearly 255 steps. Being mostly zeros, they would also pass for small floats.
  const [quantised, other] = (['uint8', 'int8'] as const).filter((dtype) =>
    valuesAs(dtype).every((values) => Math.abs(sum(values) - length * integerRange(dtype)[0] - 215) < 60),
  );
  // With two classes both types may add up, and the wrong one swaps the classes.
  if (quantised && !other && length > highestLabel) return quantised;
  if (only && !rival && !other && (hasUsualCount(only) || !hasUsualCount('uint8'))) return only;
  const readings = [...fitting, 'int8' as const, 'uint8' as const].map(
    (dtype) => `${grouped(classesAs(dtype))} of ${dtype}`,
  );
  throw new UsageError(
    `a result of ${grouped(length)} bytes could be ${readings.join(' or ')}, and the content does not settle it. Give --dtype or --model.`,
  );
}
