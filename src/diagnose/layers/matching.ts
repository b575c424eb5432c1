// Finds each quantised tensor in the float model. Quantisers rename tensors, so the graph's structure counts first.
import { cheapest, groupBy } from '../../lists.js';
import type { OnnxEditor, OnnxNode } from '../../models/onnx/editor.js';
import { type PlainNode, type Quantizer, readQuantizedGraph } from './quantized-graph.js';

/** A quantiser drops these, and lets the range of the integers do their clipping. */
export const CLIPPING = ['Relu', 'Clip'];
const IDLE = ['Identity', 'Dropout'];
/** These may be folded into the weights before them. */
const FOLDING = ['BatchNormalization', 'Mul', 'Add'];
const SUFFIX = /_(quant|quantized|QuantizeLinear_Input|DequantizeLinear_Output)$/;

/** A quantiser first brings an old model to a newer operator set. */
const modernName = ({ operator }: { operator: string }) => (operator === 'Upsample' ? 'Resize' : operator);

export interface MatchedTensor {
  /** Its name in the float model. */
  tensor: string;
  /** The float node that makes it or, for weights and the model's inputs, that first takes it. */
  node?: OnnxNode;
  kind: 'activation' | 'weight' | 'bias';
  quantizer: Quantizer;
  /** The ReLU or Clip that alone takes it in each model, so that what it would cut off anyway is no error. */
  clippedBy?: { float: OnnxNode; quantized: OnnxNode };
}

export interface ModelPair {
  float: OnnxEditor;
  quantized: OnnxEditor;
  /** In the order in which the float model computes or uses them. */
  tensors: MatchedTensor[];
  /** The quantised tensors that have no counterpart. */
  unmatched: string[];
  hasIntegerOperators: boolean;
}

export function consumersIn<Node extends { inputs: string[] }>(nodes: readonly Node[]): (tensor: string) => Node[] {
  const uses = nodes.flatMap((node) => [...new Set(node.inputs)].map((input) => ({ input, node })));
  const byInput = groupBy(uses, ({ input }) => input);
  return (tensor) => byInput.get(tensor)?.map(({ node }) => node) ?? [];
}

export const producersIn = (nodes: readonly OnnxNode[]): Map<string, OnnxNode> =>
  new Map(nodes.flatMap((node) => node.outputs.map((output) => [output, node])));

const realInputs = ({ inputs, weights }: OnnxEditor): string[] =>
  inputs.map(({ name }) => name).filter((input) => !weights.some(({ name }) => name === input));

export function matchModels(float: OnnxEditor, quantized: OnnxEditor): ModelPair {
  const { nodes, quantizers, origins, hasIntegerOperators } = readQuantizedGraph(quantized);
  const floatConsumers = consumersIn(float.nodes);
  const plainConsumers = consumersIn(nodes);
  const producers = producersIn(float.nodes);
  const floatWeights = new Set(float.weights.map(({ name }) => name));
  const forms = groupBy(origins.keys(), (form) => origins.get(form));
  const namesOf = (tensor: string) => [tensor, ...(forms.get(tensor) ?? [])].map((name) => name.replace(SUFFIX, ''));
  const isConstant = (tensor: string) => floatWeights.has(tensor) || producers.get(tensor)?.operator === 'Constant';

  const floatInputs = realInputs(float);
  /** From the quantised model's tensors to the float model's. */
  const counterparts = new Map(
    realInputs(quantized).map((input, i) => [input, floatInputs.includes(input) ? input : (floatInputs[i] ?? '')]),
  );
  const twins = new Map<OnnxNode, PlainNode>();

  function twinOf(node: PlainNode): OnnxNode | undefined {
    const isFree = (other: OnnxNode) => modernName(other) === modernName(node) && !twins.has(other);
    const known = node.inputs.flatMap((input) => counterparts.get(input) ?? []).filter((input) => !isConstant(input));
    const fed = floatConsumers(known[0] ?? '').filter(
      (other) => known.length > 0 && isFree(other) && known.every((input) => other.inputs.includes(input)),
    );
    const names = [...node.outputs, ...node.inputs.filter((input) => !counterparts.has(input))].flatMap(namesOf);
    const likeness = ({ name, inputs, outputs }: OnnxNode) =>
      [...inputs, ...outputs].filter((tensor) => names.includes(tensor)).length +
      Number(name !== '' && name === node.original.name.replace(SUFFIX, ''));
    if (fed.length > 0) return cheapest(fed, (other) => -likeness(other)).item;
    return node.outputs
      .flatMap(namesOf)
      .flatMap((name) => producers.get(name) ?? [])
      .find(isFree);
  }

  /** The float nodes after `start` whose work the maker of the quantised `tensor` has taken over. */
  function absorbed(start: string, tensor: string): OnnxNode[] {
    const [next, ...others] = floatConsumers(start);
    if (!next || others.length > 0 || float.outputs.some(({ name }) => name === start)) return [];
    const isFoldable = FOLDING.includes(next.operator) && next.inputs.filter((each) => !isConstant(each)).length === 1;
    if (!isFoldable && ![...CLIPPING, ...IDLE].includes(next.operator)) return [];
    const [output = ''] = next.outputs;
    const isKept = plainConsumers(tensor).some(({ operator }) => operator === next.operator);
    return isKept && !namesOf(tensor).includes(output) ? [] : [next, ...absorbed(output, tensor)];
  }

  for (const node of nodes) {
    const twin = twinOf(node);
    if (!twin) continue;
    twins.set(twin, node);
    let isFolded = false;
    for (const [i, output] of node.outputs.entries()) {
      const own = twin.outputs[i] ?? '';
      const taken = absorbed(own, output);
      isFolded ||= taken.some(({ operator }) => FOLDING.includes(operator));
      counterparts.set(output, taken.at(-1)?.outputs[0] ?? own);
    }
    for (const [i, input] of isFolded ? [] : node.inputs.entries()) {
      const own = twin.inputs[i];
      if (own && !counterparts.has(input)) counterparts.set(input, own);
    }
  }

  const storedWeights = new Set(quantized.weights.map(({ name }) => name));
  function described(origin: string, tensor: string, quantizer: Quantizer): MatchedTensor {
    const [consumer, ...others] = floatConsumers(tensor);
    if (storedWeights.has(origin) || isConstant(tensor)) {
      const isBias = consumer?.inputs[2] === tensor && /^(Conv|Gemm)|Normalization$/.test(consumer.operator);
      return { tensor, node: consumer, kind: isBias ? 'bias' : 'weight', quantizer };
    }
    const clipping = consumer && others.length === 0 && CLIPPING.includes(consumer.operator) && twins.get(consumer);
    const clippedBy = clipping ? { float: consumer, quantized: clipping.original } : undefined;
    return { tensor, node: producers.get(tensor) ?? consumer, kind: 'activation', quantizer, clippedBy };
  }

  const matched = new Map<string, MatchedTensor>();
  const unmatched: string[] = [];
  for (const [origin, quantizer] of quantizers) {
    const tensor = counterparts.get(origin);
    if (!tensor) unmatched.push(origin);
    else if (!matched.has(tensor)) matched.set(tensor, described(origin, tensor, quantizer));
  }
  const inOrder = new Set(float.nodes.flatMap(({ inputs, outputs }) => [...inputs, ...outputs]));
  const tensors = [...inOrder].flatMap((tensor) => matched.get(tensor) ?? []);
  return { float, quantized, tensors, unmatched, hasIntegerOperators };
}
