// Puts a recipe's value steps in front of an ONNX model, in operators that TensorRT and the NPU toolchains take.
import { DataError } from '../../errors.js';
import { elementTypeOf } from '../../formats/onnx-tensor.js';
import type { QuantizeOptions } from '../../kernels/quantize.js';
import { IMAGE_AXES } from '../../kernels/raster.js';
import { itemAt, range } from '../../lists.js';
import { type OnnxAttributes, type OnnxEditor, type OnnxNode, onnxNode, onnxPort } from '../../models/onnx/editor.js';
import type { InputAdapter } from '../../pipeline/plan/input-adapter.js';
import type { PlannedStep } from '../../pipeline/plan/plan.js';
import { UnstatedStageError, type ValueSteps } from '../../pipeline/plan/value-steps.js';
import { termsOf } from '../../stages/value/normalize.js';
import { type DType, integerRange, isFloat } from '../../tensor/dtype.js';
import { isKnown, lengthOf } from '../../tensor/tensor.js';

/** The first sets of operators that broadcast as numpy does, that have Round, and in which Split must count its parts. */
const OPSETS = { broadcast: 7, round: 11, countedSplit: 18 };
/** Metadata that tells an app how to normalise, which would now be done twice. */
const STALE_PROPERTY = /^(image\.(bitmappixelformat|nominalpixelrange)|model_info (mean_values|scale_values))$/i;

/** The new nodes, each of which takes the result of the one before. */
class Front {
  readonly nodes: OnnxNode[] = [];

  constructor(
    readonly editor: OnnxEditor,
    public latest: string,
    /** The picture's axes in the model's order. */
    readonly axes: readonly string[],
  ) {}

  node(operator: string, inputs: string[], attributes?: OnnxAttributes, count = 1): string[] {
    const outputs = range(1, count).map(() => this.editor.newName(`preprocess_${operator}`));
    this.nodes.push(onnxNode(operator, inputs, outputs, attributes));
    this.latest = itemAt(outputs, 0);
    return outputs;
  }

  apply(operator: string, further: string[] = [], attributes?: OnnxAttributes): void {
    this.node(operator, [this.latest, ...further], attributes);
  }

  cast(dtype: DType): void {
    this.apply('Cast', [], { to: elementTypeOf(dtype) });
  }

  /** Applies one value, or one for each channel. Nothing is added where all are `idle`. */
  combine(operator: string, values: readonly number[], idle?: number): void {
    if (values.every((value) => value === idle)) return;
    const isScalar = new Set(values).size === 1;
    const shape = isScalar ? [] : [1, ...this.axes.map((axis) => (axis === 'channel' ? values.length : 1))];
    const name = `preprocess_${operator}_by`;
    this.apply(operator, [this.editor.addWeight(name, 'float32', shape, isScalar ? values.slice(0, 1) : values)]);
  }
}

function reorder(front: Front, from: readonly string[], to: readonly string[]): void {
  if (from.join() === to.join()) return;
  const axis = front.axes.indexOf('channel') + 1;
  const counted: OnnxAttributes = front.editor.opset >= OPSETS.countedSplit ? { num_outputs: from.length } : {};
  const planes = front.node('Split', [front.latest], { axis, ...counted }, from.length);
  front.node(
    'Concat',
    to.map((name) => itemAt(planes, from.indexOf(name))),
    { axis },
  );
}

function normalize(front: Front, { options, spec }: PlannedStep): void {
  const channels = range(0, Number(lengthOf(spec, 'channel')) - 1);
  const terms = channels.map((channel) => termsOf(options as Parameters<typeof termsOf>[0], channel));
  const steps = [
    ['Div', 'divisor', 1],
    ['Sub', 'mean', 0],
    ['Div', 'std', 1],
    ['Mul', 'scale', 1],
  ] as const;
  for (const [operator, term, idle] of steps)
    front.combine(
      operator,
      terms.map((each) => each[term]),
      idle,
    );
}

function truncate(front: Front): void {
  front.cast('int32');
  front.cast('float32');
}

const roundings: Record<QuantizeOptions['rounding'], (front: Front) => void> = {
  'half-even': (front) => front.apply('Round'),
  floor: (front) => front.apply('Floor'),
  'toward-zero': truncate,
  'truncate-sum': truncate,
  'half-away'(front) {
    // Twice the fraction reaches 1 just where the value is half way or more to the next integer.
    const value = front.latest;
    truncate(front);
    const whole = front.latest;
    front.node('Sub', [value, whole]);
    front.combine('Mul', [2]);
    truncate(front);
    front.apply('Add', [whole]);
  },
};

/** Leaves the levels as floats. */
function quantize(front: Front, { dtype, scale, zeroPoint, rounding }: QuantizeOptions): void {
  if (front.editor.opset < OPSETS.round)
    throw new UnstatedStageError(
      'quantize',
      `the model has opset ${front.editor.opset}, and rounding needs ${OPSETS.round}.`,
    );
  const [min, max] = integerRange(dtype);
  front.combine('Div', scale, 1);
  if (rounding === 'truncate-sum') front.combine('Add', zeroPoint, 0);
  roundings[rounding](front);
  if (rounding !== 'truncate-sum') front.combine('Add', zeroPoint, 0);
  front.apply(
    'Clip',
    [min, max].map((level) => front.editor.addWeight('preprocess_limit', 'float32', [], [level])),
  );
}

/** TensorRT takes QuantizeLinear, and no Cast to int8. The levels are whole already, so this only changes their type. */
function toLevels(front: Front, dtype: DType): void {
  const { editor } = front;
  const terms = [
    editor.addWeight('preprocess_one', 'float32', [], [1]),
    editor.addWeight('preprocess_zero', dtype, [], [0]),
  ];
  front.apply('QuantizeLinear', terms);
}

function addValueSteps(front: Front, { pixels, steps }: ValueSteps, wanted: DType): void {
  let input = pixels;
  for (const step of steps) {
    const { stage, options, spec } = step;
    if (stage === 'color') reorder(front, input.channels ?? [], spec.channels ?? []);
    else if (stage === 'normalize') normalize(front, step);
    else if (stage === 'quantize') quantize(front, options as unknown as QuantizeOptions);
    else if (stage !== 'cast' && stage !== 'layout')
      throw new UnstatedStageError(stage, 'it has no ONNX operators here.');
    input = spec;
  }
  const { quantization } = input;
  if (quantization && isFloat(wanted)) {
    front.combine('Sub', quantization.zeroPoint, 0);
    front.combine('Mul', quantization.scale, 1);
  }
  if (quantization && !isFloat(wanted)) toLevels(front, wanted);
  else if (wanted !== 'float32') front.cast(wanted);
}

/** Gives the name of the new input. The front's result takes the old input's name, so no node of the model changes. */
export function addFront(editor: OnnxEditor, input: string, values: ValueSteps, feed: InputAdapter): string {
  if (editor.opset < OPSETS.broadcast) {
    throw new DataError(
      `${editor.path} has opset ${editor.opset}. Convert it to ${OPSETS.broadcast} or later, with onnx.version_converter.`,
    );
  }
  const { pixels } = values;
  const name = editor.newName('pixels');
  const present = feed.axes.filter((axis) => pixels.axes.includes(axis));
  const axes = [...present, ...pixels.axes.filter((axis) => !present.includes(axis))];
  const front = new Front(editor, name, axes);
  front.cast('float32');
  if (axes.join() !== IMAGE_AXES.join())
    front.apply('Transpose', [], { perm: [0, ...axes.map((axis) => pixels.axes.indexOf(axis) + 1)] });
  addValueSteps(front, values, feed.dtype);
  if (feed.batch === undefined || feed.axes.join() !== axes.join()) {
    const lengths = feed.axes.map((axis) => lengthOf(pixels, axis));
    if (!isKnown(lengths)) throw new UnstatedStageError('layout', "the model's axes need pictures of one size.");
    const shape = feed.batch === undefined ? lengths : [feed.batch ?? -1, ...lengths];
    front.apply('Reshape', [editor.addWeight('preprocess_shape', 'int64', [shape.length], shape)]);
  }
  itemAt(front.nodes, -1).outputs = [input];
  editor.nodes.unshift(...front.nodes);
  const batch = feed.batch === undefined ? 1 : (feed.batch ?? 'batch');
  const port = onnxPort(name, 'uint8', [batch, ...pixels.axes.map((axis) => lengthOf(pixels, axis) ?? axis)]);
  editor.inputs = editor.inputs.map((each) => (each.name === input ? port : each));
  editor.properties = Object.fromEntries(
    Object.entries(editor.properties).filter(([key]) => !STALE_PROPERTY.test(key)),
  );
  return name;
}
