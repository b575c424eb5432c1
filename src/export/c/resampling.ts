// Resizing in C: the kernels' own taps as tables, and a small loop for each of their arithmetics.
import type { Size } from '../../kernels/raster.js';
import { type ResizeMethod, resamplerOf } from '../../kernels/resample.js';
import { type Stretch, stretchTaps } from '../../kernels/stretch.js';
import { bilinearInFloat32, type TapRule } from '../../kernels/taps.js';
import { range } from '../../lists.js';
import { type CSource, type Layer, single } from './source.js';

/** How a pass along one axis adds its taps. In `add`, `value` and `weight` are those of tap `i`, of `count`. */
interface Summing {
  weights: 'int32_t' | 'float';
  sum: string;
  start: string;
  add: string;
  type: string;
  result: string;
  backwards?: boolean;
}

const toByte = (level: string) => `preprocess_clamp(${level}, 0, 255)`;

const whole: Summing = {
  weights: 'int32_t',
  sum: 'int32_t',
  start: '0',
  add: 'sum += value * weight',
  type: 'int32_t',
  result: 'sum',
};
const floats: Summing = {
  weights: 'float',
  sum: 'float',
  start: '-0.0f',
  add: 'sum += preprocess_times(value, weight)',
  type: 'float',
  result: 'sum',
};
const roundedFloats: Summing = { ...floats, type: 'int32_t', result: toByte('preprocess_round(sum)') };
const fixedPoint: Summing = {
  ...whole,
  sum: 'int64_t',
  start: '(int64_t)1 << 21',
  add: 'sum += (int64_t)value * weight',
  result: `sum < 0 ? 0 : ${toByte('(int)(sum >> 22)')}`,
};
/** torch fuses the products of the taps that are left over after its groups of four. */
const torchFloats: Summing = {
  ...floats,
  start: '0.0f',
  add: 'sum = i > (count - 1) / 4 * 4 ? (float)((double)sum + (double)value * weight) : sum + preprocess_times(value, weight)',
};

function pass(source: CSource, input: Layer, to: Size, vertical: boolean, rule: TapRule, how: Summing): Layer {
  const side = vertical ? 'height' : 'width';
  const from = input[side];
  const taps = range(0, to[side] - 1).map((index) => rule(index, from, to[side], vertical));
  let end = 0;
  const starts = source.table('starts', 'int32_t', [0, ...taps.map(({ weights }) => (end += weights.length))]);
  const firsts = source.table(
    'firsts',
    'int32_t',
    taps.map(({ first }) => first),
  );
  const all = taps.flatMap((each) => each.weights);
  const weights = source.table('weights', how.weights, how.weights === 'float' ? all.map(single) : all);
  const index = vertical ? 'y' : 'x';
  const made = { ...input, [side]: to[side], type: how.type };
  return source.layer(vertical ? 'down' : 'across', `Resamples the ${side} from ${from} to ${to[side]}.`, made, [
    `const int count = ${starts}[${index} + 1] - ${starts}[${index}];`,
    `${how.sum} sum = ${how.start};`,
    `for (${how.backwards ? 'int i = count - 1; i >= 0; i--' : 'int i = 0; i < count; i++'}) {`,
    `  const int at = preprocess_clamp(${firsts}[${index}] + i, 0, ${from - 1});`,
    `  const ${how.weights} weight = ${weights}[${starts}[${index}] + i];`,
    `  const ${how.weights} value = (${how.weights})${vertical ? input.at('at', 'x', 'c') : input.at('y', 'at', 'c')};`,
    `  ${how.add};`,
    '}',
    `return ${how.result};`,
  ]);
}

const bothAxes = (source: CSource, input: Layer, to: Size, rule: TapRule, across: Summing, down = across) =>
  pass(source, pass(source, input, to, false, rule, across), to, true, rule, down);

/** OpenCV computes a row in floats, eight values at a time, and what is left over in integers. */
function cubic(source: CSource, input: Layer, to: Size, rule: TapRule): Layer {
  const rows = pass(source, input, to, false, rule, whole);
  const add = 'sum += preprocess_times(value, weight / 4194304.0f)';
  const most = pass(source, rows, to, true, rule, { ...roundedFloats, add, backwards: true });
  const rest = pass(source, rows, to, true, rule, fixedPoint);
  const inFloats = `x * ${input.channels} + c < ${(to.width * input.channels) & ~7}`;
  const body = [`return ${inFloats} ? ${most.at('y', 'x', 'c')} : ${rest.at('y', 'x', 'c')};`];
  return source.layer('cubic', "OpenCV rounds a row's last values in another way.", most, body);
}

export function resized(source: CSource, input: Layer, to: Size, method: ResizeMethod, pillow?: number): Layer {
  if (input.width === to.width && input.height === to.height) return input;
  const { arithmetic, rule, isVerticalFirst } = resamplerOf(method, input, to);
  switch (arithmetic) {
    case 'linear':
      return bothAxes(
        source,
        input,
        to,
        rule,
        { ...whole, result: 'sum >> 4' },
        { ...whole, start: '2', add: 'sum += value * weight >> 16', result: 'sum >> 2' },
      );
    case 'area':
      return bothAxes(source, input, to, rule, floats, roundedFloats);
    case 'block': {
      const factor = single((to.width * to.height) / (input.width * input.height));
      return bothAxes(source, input, to, rule, whole, {
        ...whole,
        result: `preprocess_round(preprocess_times((float)sum, ${factor}))`,
      });
    }
    case 'cubic':
      return cubic(source, input, to, rule);
    case 'passes': {
      const order = isVerticalFirst?.(input, to, pillow) ? [true, false] : [false, true];
      const changing = order.filter((vertical) => (vertical ? input.height !== to.height : input.width !== to.width));
      return changing.reduce((layer, vertical) => pass(source, layer, to, vertical, rule, fixedPoint), input);
    }
  }
}

export function interpolated(
  source: CSource,
  input: Layer,
  to: Size,
  like: Stretch['like'],
  antialias?: boolean,
): Layer {
  if (antialias) return bothAxes(source, input, to, bilinearInFloat32, torchFloats);
  return bothAxes(source, input, to, (index, from, length) => stretchTaps(like, index, from, length), floats);
}
