// Puts the quantised model's scales and integer weights into a copy of the float model.
import { inDomain, type OnnxEditor, type OnnxNode, onnxNode } from '../../models/onnx/editor.js';
import { type MatchedTensor, type ModelPair, producersIn } from './matching.js';

/** The first operator set whose quantising operators take a scale for each channel. */
const PER_CHANNEL_OPSET = 13;
/** The first that has all the operators with which ONNX Runtime computes in integers. */
const FUSING_OPSET = 11;

/** ONNX Runtime's own forms of the two operators do not depend on the model's operator set. */
export function linearNode(editor: OnnxEditor, opset: number, node: OnnxNode): OnnxNode {
  return editor.opset < Math.max(opset, PER_CHANNEL_OPSET) ? inDomain(node, 'com.microsoft') : node;
}

export class Graft {
  readonly editor: OnnxEditor;
  readonly #quantized: OnnxEditor;
  readonly #producers: Map<string, OnnxNode>;
  readonly #imported = new Map<string, string>();

  constructor({ float, quantized }: ModelPair) {
    this.editor = float.copy();
    this.#quantized = quantized;
    this.#producers = producersIn(quantized.nodes);
  }

  /** Brings in a constant of the quantised model, adding to `nodes` any that compute it. Returns its new name. */
  #import(name: string, nodes: OnnxNode[]): string {
    const known = this.#imported.get(name);
    if (known || !name) return known ?? '';
    const weight = this.#quantized.weights.find((each) => each.name === name);
    const own = weight ? this.editor.adoptWeight(weight) : this.editor.newName(name);
    this.#imported.set(name, own);
    const producer = this.#producers.get(name);
    if (producer) {
      const inputs = producer.inputs.map((input) => this.#import(input, nodes));
      nodes.push({ ...producer, name: own, inputs, outputs: [own] });
    }
    return own;
  }

  /** The nodes that make `output`: what is left of the float tensor `input` after quantising. */
  quantizing({ kind, quantizer }: MatchedTensor, input: string, output: string): OnnxNode[] {
    const nodes: OnnxNode[] = [];
    const imported = quantizer.parameters.map((name) => this.#import(name, nodes));
    const parameters = quantizer.isProduct ? [this.editor.newName(`${output}_scale`)] : imported;
    if (quantizer.isProduct) nodes.push(onnxNode('Mul', imported, parameters));
    const add = (operator: string, from: string, to: string, rest: OnnxNode['rest']) => {
      const node = { ...onnxNode(operator, [from, ...parameters], [to]), name: this.editor.newName(operator), rest };
      nodes.push(linearNode(this.editor, this.#quantized.opset, node));
    };
    const isActivation = kind === 'activation';
    const integers = isActivation ? this.editor.newName(`${output}_integers`) : this.#import(quantizer.stored, nodes);
    if (isActivation) add('QuantizeLinear', input, integers, quantizer.quantize);
    // ONNX Runtime would fuse these into operators that an old model cannot hold. A Sum of one term keeps them apart.
    const real = this.editor.opset < FUSING_OPSET ? this.editor.newName(`${output}_real`) : output;
    add('DequantizeLinear', integers, real, quantizer.dequantize);
    if (real !== output) nodes.push({ ...onnxNode('Sum', [real], [output]), name: real });
    return nodes;
  }
}

/** The float model with only these tensors quantised. `readsFloat` names a node that gets a tensor before its rounding. */
export function partlyQuantized(
  pair: ModelPair,
  tensors: readonly MatchedTensor[],
  readsFloat?: (node: OnnxNode, tensor: string) => boolean,
): OnnxEditor {
  const graft = new Graft(pair);
  const { editor } = graft;
  const waiting = new Map(tensors.map((each) => [each.tensor, each]));
  const forms = new Map<string, { float: string; rounded: string }>();
  const nodes: OnnxNode[] = [];

  function quantize(tensor: string, form: (other: string) => { float: string; rounded: string }): OnnxNode[] {
    const matched = waiting.get(tensor);
    if (!matched) return [];
    waiting.delete(tensor);
    const names = form(editor.newName(tensor));
    forms.set(tensor, names);
    return graft.quantizing(matched, names.float, names.rounded);
  }

  for (const node of pair.float.nodes) {
    nodes.push(...node.inputs.flatMap((input) => quantize(input, (rounded) => ({ float: input, rounded }))));
    const inputs = node.inputs.map(
      (input) => forms.get(input)?.[readsFloat?.(node, input) ? 'float' : 'rounded'] ?? input,
    );
    // The rounded form keeps the name, which may be that of one of the model's outputs.
    const after = node.outputs.flatMap((output) => quantize(output, (float) => ({ float, rounded: output })));
    nodes.push(
      { ...node, inputs, outputs: node.outputs.map((output) => forms.get(output)?.float ?? output) },
      ...after,
    );
  }
  editor.nodes = nodes;
  return editor;
}
