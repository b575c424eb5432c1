// A quantised ONNX graph as plain operators and the scales of their tensors, whether it is in QDQ or in QOperator form.
import { itemAt, range } from '../../lists.js';
import { integerAttribute, type OnnxEditor, type OnnxNode, onnxNode } from '../../models/onnx/editor.js';

/** How one tensor is quantised. The names are those of the quantised model. */
export interface Quantizer {
  /** The tensor that holds the integers. */
  stored: string;
  /** The scale, and the zero point if there is one. */
  parameters: string[];
  /** An integer operator's bias has no scale of its own: it has the product of `parameters`, which are two scales. */
  isProduct?: boolean;
  /** The attributes of the two operators. */
  quantize: OnnxNode['rest'];
  dequantize: OnnxNode['rest'];
}

/** An operator whose inputs are traced back through any quantising to where they were made. */
export interface PlainNode extends Pick<OnnxNode, 'operator' | 'inputs' | 'outputs'> {
  original: OnnxNode;
}

export interface QuantizedGraph {
  nodes: PlainNode[];
  quantizers: Map<string, Quantizer>;
  /** The tensor of which each output of a QuantizeLinear or a DequantizeLinear is another form. */
  origins: Map<string, string>;
  /** Its operators compute in integers themselves: the QOperator form. */
  hasIntegerOperators: boolean;
}

/** Where an integer operator has its inputs, each followed by a scale and a zero point, and its output's scale. */
function layoutOf({ operator, inputs }: OnnxNode): { quantized: number[]; outputScale: number } {
  if (operator === 'QLinearConcat') return { quantized: range(2, inputs.length - 1, 3), outputScale: 0 };
  if (operator === 'QLinearWhere') return { quantized: [1, 4], outputScale: 7 };
  if (operator === 'QGemm') return { quantized: [0, 3], outputScale: 7 };
  return inputs.length > 6 ? { quantized: [0, 3], outputScale: 6 } : { quantized: [0], outputScale: 3 };
}

/** The axis of an integer operator's weights along which they may have several scales. */
const weightAxisOf = (node: OnnxNode) =>
  node.operator === 'QLinearConv' || integerAttribute(node, 'transB') === 1 ? 0 : -1;

const BIAS_AT: Record<string, number> = { QLinearConv: 8, QGemm: 6 };

function biasQuantizer(stored: string, { inputs }: OnnxNode): Quantizer {
  const { rest } = onnxNode('DequantizeLinear', [], [], { axis: -1 });
  return {
    stored,
    parameters: [itemAt(inputs, 1), itemAt(inputs, 4)],
    isProduct: true,
    quantize: rest,
    dequantize: rest,
  };
}

export function readQuantizedGraph(editor: OnnxEditor): QuantizedGraph {
  const graph: QuantizedGraph = { nodes: [], quantizers: new Map(), origins: new Map(), hasIntegerOperators: false };
  const originOf = (name: string) => graph.origins.get(name) ?? name;
  const quantizing = new Map<string, OnnxNode>();

  function note(stored: string, parameters: string[], dequantize: OnnxNode['rest']): void {
    if (!parameters[0] || graph.quantizers.has(originOf(stored))) return;
    const quantize = quantizing.get(stored)?.rest ?? dequantize;
    graph.quantizers.set(originOf(stored), { stored, parameters: parameters.filter(Boolean), quantize, dequantize });
  }

  for (const node of editor.nodes) {
    const { operator, inputs, outputs } = node;
    const [input = '', ...parameters] = inputs;
    const [output = ''] = outputs;
    const plain = /^Q(?:Linear)?(Gemm|(?<=Linear).+)$/.exec(operator)?.[1];
    if (operator === 'QuantizeLinear' || operator === 'DequantizeLinear') {
      graph.origins.set(output, originOf(input));
      if (operator === 'QuantizeLinear') quantizing.set(output, node);
      else note(input, parameters, node.rest);
    } else if (plain) {
      const { quantized, outputScale } = layoutOf(node);
      const { rest } = onnxNode(operator, [], [], { axis: weightAxisOf(node) });
      for (const at of quantized) note(inputs[at] ?? '', inputs.slice(at + 1, at + 3), at === 3 ? rest : []);
      note(output, inputs.slice(outputScale, outputScale + 2), []);
      const operands = [...(plain === 'Where' ? [0] : []), ...quantized].map((at) => originOf(inputs[at] ?? ''));
      const bias = inputs[BIAS_AT[operator] ?? -1];
      if (bias) graph.quantizers.set(bias, biasQuantizer(bias, node));
      graph.nodes.push({ operator: plain, inputs: bias ? [...operands, bias] : operands, outputs, original: node });
      graph.hasIntegerOperators = true;
    } else {
      graph.nodes.push({ operator, inputs: inputs.map(originOf), outputs, original: node });
    }
  }
  return graph;
}
