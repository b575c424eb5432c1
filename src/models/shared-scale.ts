// A detector whose one quantised output holds boxes in pixels beside scores from 0 to 1 has lost its scores.
import { integerRange, isFloat } from '../tensor/dtype.js';
import { longAxes } from '../tensor/tensor.js';
import type { ModelContent, Port, PortQuantization } from './model.js';

/** With a larger step, a score has at most five levels. */
const COARSE = 0.25;
/** A box and one score. */
const LEAST_WIDTH = 5;

/** Whether the levels span the picture's pixels from about 0 on, as boxes need and as logits never do. */
function spansPixels({ dtype, scale: [step = 0], zeroPoint: [zero = 0] }: PortQuantization, side: number): boolean {
  const [least, greatest] = integerRange(dtype);
  const top = (greatest - zero) * step;
  const isSymmetric = zero === 0 && least < 0;
  return top >= 0.75 * side && (isSymmetric || (zero - least) * step < top / 2);
}

/** `quantizationOf` gives an output's own scale, or that of the integers which a float output is made from. */
export function withSharedScale(
  model: ModelContent,
  quantizationOf: (output: Port) => PortQuantization | undefined,
): ModelContent {
  const picture = model.inputs.find(({ shape }) => shape?.length === 4);
  const side = Math.max(...(picture?.shape ?? []).map((length) => length ?? 0));
  const tables = model.outputs.filter(({ shape }) => shape?.length === 3 && longAxes(shape.slice(1)).length === 2);
  const [table] = tables;
  // Where there are several tables, the scores have one of their own.
  if (
    !table ||
    tables.length > 1 ||
    side < 32 ||
    table.shape?.slice(1).some((length) => (length ?? LEAST_WIDTH) < LEAST_WIDTH)
  )
    return model;
  const quantization = quantizationOf(table);
  const [step = 0, ...others] = quantization?.scale ?? [];
  if (
    !quantization ||
    isFloat(quantization.dtype) ||
    others.length > 0 ||
    step <= COARSE ||
    !spansPixels(quantization, side)
  )
    return model;
  const loss =
    step >= 2 ? 'every score rounds to 0' : `every score under ${Number((step / 2).toPrecision(2))} rounds to 0`;
  const defect = `the output "${table.name}" has one ${quantization.dtype} scale of ${Number(step.toPrecision(3))} for both boxes in pixels and scores from 0 to 1, so ${loss}. Export the boxes as fractions or as an output of their own, or leave the head's last operators unquantised.`;
  return { ...model, defect, warnings: [...(model.warnings ?? []), defect] };
}
