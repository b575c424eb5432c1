// The preprocessing that is inside an IR.
import { statSync } from 'node:fs';
import { withFile } from '../../formats/bytes.js';
import { type Constant, embeddedOf, type Graph, smallConstant } from '../graph.js';
import { numbersIn } from '../metadata/claims.js';
import type { Embedded } from '../model.js';
import { childrenOf, dtypeOf, type XmlElement } from './xml.js';

const OPERATORS: Record<string, string> = {
  Subtract: 'Sub',
  Multiply: 'Mul',
  Divide: 'Div',
  Convert: 'Cast',
  FakeQuantize: 'Cast',
  ShapeOf: 'Shape',
};
/** Which input of a layer holds each of its parameters. */
const PARAMETER_INPUTS: Record<string, Record<string, number>> = {
  Transpose: { perm: 1 },
  Squeeze: { axes: 1 },
  Unsqueeze: { axes: 1 },
  Reverse: { axes: 1 },
  Slice: { steps: 3, axes: 4 },
};

/** The names of the values that a layer makes. */
export const valuesOf = (layer: XmlElement): string[] =>
  childrenOf(layer, 'output', 'port').map((port) => `${layer.$id}:${port.$id}`);

export function graphOf(net: XmlElement, weights: string): Graph {
  const layers = childrenOf(net, 'layers', 'layer');
  const sources = new Map(
    childrenOf(net, 'edges', 'edge').map((edge) => [
      `${edge['$to-layer']}:${edge['$to-port']}`,
      `${edge['$from-layer']}:${edge['$from-port']}`,
    ]),
  );
  const inputsOf = (layer: XmlElement) =>
    childrenOf(layer, 'input', 'port').map((port) => sources.get(`${layer.$id}:${port.$id}`) ?? '');
  const makerOf = (name: string | undefined) => layers.find((layer) => valuesOf(layer)[0] === name);

  function constant(name: string | undefined): Constant | undefined {
    const maker = name ? makerOf(name) : undefined;
    // Compressed weights are float16 constants behind a Convert.
    const layer = maker?.$type === 'Convert' ? makerOf(inputsOf(maker)[0]) : maker;
    const [data] = layer?.$type === 'Const' ? childrenOf(layer, 'data') : [];
    const dtype = dtypeOf(data?.$element_type ?? '');
    const end = Number(data?.$offset) + Number(data?.$size);
    if (!data || !dtype || !(end <= (statSync(weights, { throwIfNoEntry: false })?.size ?? 0))) return undefined;
    return smallConstant(dtype, data.$shape?.match(/\d+/g)?.map(Number) ?? [], (length) =>
      withFile(weights, (file) => file.read(Number(data.$offset), length)),
    );
  }

  const operations = layers.map((layer) => {
    const type = layer.$type ?? '';
    const inputs = inputsOf(layer);
    const parameter = (name: string) => constant(inputs[PARAMETER_INPUTS[type]?.[name] ?? -1])?.values;
    return { operator: OPERATORS[type] ?? type, inputs, outputs: valuesOf(layer), parameter };
  });
  return { operations, constant };
}

const NEUTRAL: Record<string, number> = { mean_values: 0, scale_values: 1, scale: 1 };

/** The converter's options that changed the input. Where it records them depends on the version. */
export function converterOptions(element: XmlElement): [option: string, value: string][] {
  return Object.entries(element as Record<string, unknown>).flatMap(([tag, children]): [string, string][] => {
    if (['layers', 'edges', 'model_info'].includes(tag) || !Array.isArray(children)) return [];
    const value: string = children[0]?.$value ?? '';
    if (Object.hasOwn(NEUTRAL, tag))
      return numbersIn(value).some((each) => each !== NEUTRAL[tag]) ? [[tag, value]] : [];
    if (tag === 'reverse_input_channels') return value === 'True' ? [[tag, '']] : [];
    return children.filter((child) => typeof child === 'object').flatMap(converterOptions);
  });
}

/** The old converter may have merged these steps into the first layer's weights, where the graph no longer shows them. */
export function embeddedByConverter(options: ReadonlyMap<string, string>): Embedded | undefined {
  const std = numbersIn(options.get('scale_values') ?? options.get('scale'));
  return embeddedOf(numbersIn(options.get('mean_values')), std, options.has('reverse_input_channels'));
}

const MARKED_STEPS: Record<string, string> = {
  Subtract: 'a mean',
  Add: 'a mean',
  Multiply: 'a scale',
  Divide: 'a scale',
  Gather: 'a channel swap',
};

/** Today's tools mark each layer that they add for preprocessing. */
export function markedSteps(layers: readonly XmlElement[]): string[] {
  const marked = layers.filter((layer) =>
    childrenOf(layer, 'rt_info', 'attribute').some(({ $name }) => $name === 'preprocessing'),
  );
  return [...new Set(marked.flatMap(({ $type = '' }) => MARKED_STEPS[$type] ?? []))];
}
