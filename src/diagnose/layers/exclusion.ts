// What ONNX Runtime's quantiser does with `nodes_to_exclude`: a tensor stays float only if no other node wants it quantised.
import type { OnnxEditor, OnnxNode } from '../../models/onnx/editor.js';
import { partlyQuantized } from './grafting.js';
import { CLIPPING, consumersIn, type ModelPair, producersIn } from './matching.js';

const words = (list: string) => new Set(list.split(/\s+/));

/** These have their inputs and outputs quantised. */
const CLAIMING = words(`Conv ConvTranspose Gemm MatMul Add Mul LeakyRelu Sigmoid Softmax GlobalAveragePool Concat Split
  Pad Where ArgMax CumSum InstanceNormalization LayerNormalization BatchNormalization`);
/** These have their output quantised only if their input is. */
const FOLLOWING =
  words(`Relu Clip Reshape Transpose Squeeze Unsqueeze Flatten Resize Upsample MaxPool AveragePool Slice TopK
  Gather GatherElements`);

export class Exclusions {
  readonly #producers: Map<string, OnnxNode>;
  readonly #consumers: (tensor: string) => OnnxNode[];
  readonly #quantized: Set<string>;
  readonly #weights: Set<string>;
  readonly #places: Map<OnnxNode, number>;

  constructor(private readonly pair: ModelPair) {
    this.#producers = producersIn(pair.float.nodes);
    this.#consumers = consumersIn(pair.float.nodes);
    this.#quantized = new Set(pair.tensors.map(({ tensor }) => tensor));
    this.#weights = new Set(pair.tensors.flatMap(({ tensor, kind }) => (kind === 'weight' ? tensor : [])));
    this.#places = new Map(pair.float.nodes.map((node, place) => [node, place]));
  }

  #placeOf(node: OnnxNode): number {
    return this.#places.get(node) ?? 0;
  }

  #claims(node: OnnxNode): boolean {
    return CLAIMING.has(node.operator) && node.inputs.some((input) => this.#quantized.has(input));
  }

  /** The nodes for whose sake a tensor is quantised where it is made. */
  #makers(tensor: string): OnnxNode[] {
    const producer = this.#producers.get(tensor);
    if (!producer || !FOLLOWING.has(producer.operator)) return producer && this.#claims(producer) ? [producer] : [];
    return this.#claimants(producer.inputs[0] ?? '').filter((node) => this.#placeOf(node) < this.#placeOf(producer));
  }

  #claimants(tensor: string): OnnxNode[] {
    return [...this.#makers(tensor), ...this.#consumers(tensor).filter((node) => this.#claims(node))];
  }

  /** The nodes that have a tensor quantised. Another quantiser may have chosen one that ONNX Runtime's would not. */
  #nodesFor(tensor: string): OnnxNode[] {
    const claimants = this.#claimants(tensor);
    if (claimants.length > 0) return claimants;
    return [this.#producers.get(tensor) ?? [], this.#consumers(tensor)].flat();
  }

  /**
   * The nodes to exclude so that a tensor is float when the model runs. Weights need their node's output float too:
   * between two quantised tensors, ONNX Runtime quantises them itself as it loads the model.
   */
  nodesFreeing(tensor: string): OnnxNode[] {
    const nodes = this.#nodesFor(tensor);
    if (!this.#weights.has(tensor)) return nodes;
    return [
      ...nodes,
      ...nodes.flatMap((node) => this.#quantizedOutputOf(node).flatMap((output) => this.#nodesFor(output))),
    ];
  }

  #quantizedOutputOf({ outputs: [output = ''] }: OnnxNode): string[] {
    if (this.#quantized.has(output)) return [output];
    const clipping = this.#consumers(output).filter(({ operator }) => CLIPPING.includes(operator));
    return clipping.flatMap((node) => this.#quantizedOutputOf(node));
  }

  inOrder(nodes: Iterable<OnnxNode>): OnnxNode[] {
    return [...nodes].sort((a, b) => this.#placeOf(a) - this.#placeOf(b));
  }

  /** The model as the quantiser would make it without these nodes, given the same calibration. */
  modelWithout(excluded: ReadonlySet<OnnxNode>): OnnxEditor {
    const { pair } = this;
    const isWanted = (nodes: OnnxNode[]) => nodes.some((node) => !excluded.has(node));
    const tensors = pair.tensors.filter(({ tensor }) => isWanted(this.#nodesFor(tensor)));
    // In QDQ form every node gets the rounded tensor. In QOperator form a float node gets the float one, if that exists.
    const readsFloat = (node: OnnxNode, tensor: string) =>
      pair.hasIntegerOperators && (excluded.has(node) || !this.#claims(node)) && !isWanted(this.#makers(tensor));
    return partlyQuantized(pair, tensors, readsFloat);
  }
}
