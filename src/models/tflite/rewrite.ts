// Copies of a model whose inputs and outputs have fixed shapes, for a runtime that must allocate them before it runs.
// Each copy has one signature, which names the ports by their places: "0", "1" and so on.
import { type FlatTable, type NewTable, withNewRoot } from '../../formats/flatbuffer.js';
import { itemAt } from '../../lists.js';
import { bytesOf } from '../../tensor/dtype.js';
import {
  BUFFER,
  MODEL,
  OPERATOR,
  OPERATOR_CODE,
  SIGNATURE,
  SIGNATURE_ENTRY,
  SUBGRAPH,
  TENSOR,
  type Terminal,
  TfliteFile,
} from './schema.js';

type Shapes = readonly (readonly number[])[];

const BUILT_IN = { reshape: 22, squeeze: 43, shape: 77 };
const INT32 = 2;
const SHAPE_OPTIONS = { [OPERATOR.optionsType]: 55, [OPERATOR.options]: { 0: INT32 } };

const tensorLike = (tensor: FlatTable, shape: readonly number[]): NewTable => ({
  [TENSOR.shape]: Int32Array.from(shape),
  [TENSOR.type]: tensor.byte(TENSOR.type),
  [TENSOR.quantization]: tensor.table(TENSOR.quantization),
  [TENSOR.hasRank]: 1,
});

const integers = (shape: readonly number[]): NewTable => ({
  [TENSOR.shape]: Int32Array.from(shape),
  [TENSOR.type]: INT32,
});

/** The main subgraph with given shapes for its inputs, to which operators can be appended. */
class Extension {
  readonly #file: TfliteFile;
  readonly #tensors: (FlatTable | NewTable)[];
  readonly #operators: (FlatTable | NewTable)[];
  readonly #codes: (FlatTable | NewTable)[];
  readonly #buffers: (FlatTable | NewTable)[];
  /** The tensor that is given out at each place. */
  readonly #outputs = new Map<number, number>();

  constructor(
    private readonly bytes: Uint8Array,
    inputShapes: Shapes,
  ) {
    this.#file = new TfliteFile(bytes);
    const { model, subgraph, inputs } = this.#file;
    this.#tensors = subgraph.tables(SUBGRAPH.tensors);
    this.#operators = subgraph.tables(SUBGRAPH.operators);
    this.#codes = model.tables(MODEL.operatorCodes);
    this.#buffers = model.tables(MODEL.buffers);
    for (const [i, { value, tensor }] of inputs.entries())
      this.#tensors[Number(value)] = { ...tensorLike(tensor, itemAt(inputShapes, i)), [TENSOR.name]: `input ${i}` };
  }

  get ownOutputs(): Terminal[] {
    return this.#file.outputs;
  }

  #constant(values: readonly number[]): number {
    const buffer = this.#buffers.push({ [BUFFER.data]: bytesOf(Int32Array.from(values)) }) - 1;
    return this.#add({ ...integers([values.length]), [TENSOR.buffer]: buffer });
  }

  /** Returns the number of its result. */
  operator(builtIn: number, inputs: number[], result: NewTable, options: NewTable = {}): number {
    const code = this.#codes.push({ [OPERATOR_CODE.oldBuiltIn]: builtIn, [OPERATOR_CODE.builtIn]: builtIn }) - 1;
    const output = this.#add(result);
    this.#operators.push({
      [OPERATOR.code]: code,
      [OPERATOR.inputs]: Int32Array.from(inputs),
      [OPERATOR.outputs]: Int32Array.of(output),
      ...options,
    });
    return output;
  }

  /** An output without values cannot be allocated, so it is left out. */
  output(place: number, source: number, size: number, declare: (shape: number[]) => NewTable): void {
    if (size === 0) return;
    const flat = this.operator(BUILT_IN.reshape, [source, this.#constant([1, size])], declare([1, size]));
    // A constant stays one when it is reshaped, and would never reach the caller's buffer. Squeezing copies it.
    this.#outputs.set(place, this.operator(BUILT_IN.squeeze, [flat], declare(size === 1 ? [] : [size])));
  }

  #add(tensor: NewTable): number {
    return this.#tensors.push({ ...tensor, [TENSOR.name]: `added ${this.#tensors.length}` }) - 1;
  }

  finish(): Uint8Array {
    const { model, main } = this.#file;
    const inputs = this.#file.inputs.map(({ value }) => Number(value));
    const entries = (tensors: Iterable<[number, number]>) =>
      Array.from(tensors, ([place, tensor]) => ({
        [SIGNATURE_ENTRY.name]: String(place),
        [SIGNATURE_ENTRY.tensor]: tensor,
      }));
    const subgraphs: (FlatTable | NewTable)[] = model.tables(MODEL.subgraphs);
    subgraphs[main] = {
      [SUBGRAPH.tensors]: this.#tensors,
      [SUBGRAPH.inputs]: Int32Array.from(inputs),
      [SUBGRAPH.outputs]: Int32Array.from(this.#outputs.values()),
      [SUBGRAPH.operators]: this.#operators,
    };
    const signature = {
      [SIGNATURE.inputs]: entries(inputs.entries()),
      [SIGNATURE.outputs]: entries(this.#outputs),
      [SIGNATURE.key]: 'main',
      [SIGNATURE.subgraph]: main,
    };
    const root = {
      [MODEL.version]: model.integer(MODEL.version),
      [MODEL.operatorCodes]: this.#codes,
      [MODEL.subgraphs]: subgraphs,
      [MODEL.buffers]: this.#buffers,
      [MODEL.metadata]: model.tables(MODEL.metadata),
      [MODEL.signatures]: [signature],
    };
    const { bytes, shift } = withNewRoot(this.bytes, root, 'TFL3');

    const moveOffset = (table: FlatTable, field: number) => {
      const at = table.positionOf(field);
      const offset = table.long(field);
      if (at !== undefined && offset > 1) bytes.writeBigUInt64LE(BigInt(offset + shift), at + shift);
    };
    for (const buffer of model.tables(MODEL.buffers)) moveOffset(buffer, BUFFER.offset);
    for (const subgraph of model.tables(MODEL.subgraphs))
      for (const operator of subgraph.tables(SUBGRAPH.operators)) moveOffset(operator, OPERATOR.customOptionsOffset);
    return bytes;
  }
}

/** Each output comes as a flat list of `sizes` values, and the run fails where it has another size. */
export function withFixedSizes(bytes: Uint8Array, inputs: Shapes, sizes: readonly number[]): Uint8Array {
  const graph = new Extension(bytes, inputs);
  for (const [place, { value, tensor }] of graph.ownOutputs.entries())
    graph.output(place, Number(value), itemAt(sizes, place), (shape) => tensorLike(tensor, shape));
  return graph.finish();
}

/** Each output is replaced by its shape, as int32. */
export function withShapesAsOutputs(bytes: Uint8Array, inputs: Shapes, ranks: readonly number[]): Uint8Array {
  const graph = new Extension(bytes, inputs);
  for (const [place, { value }] of graph.ownOutputs.entries()) {
    const rank = itemAt(ranks, place);
    const shape = graph.operator(BUILT_IN.shape, [Number(value)], integers([rank]), SHAPE_OPTIONS);
    graph.output(place, shape, rank, integers);
  }
  return graph.finish();
}
