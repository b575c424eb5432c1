// OpenVINO's IR: the .xml half, versions 2 to 11.
import { extname } from 'node:path';
import { DataError } from '../../errors.js';
import { type Bytes, startsWith } from '../../formats/bytes.js';
import { embeddedIn } from '../graph.js';
import { withClaims } from '../metadata/claims.js';
import { modelInfo } from '../metadata/model-info.js';
import { ultralyticsBeside } from '../metadata/ultralytics.js';
import { type ModelContent, type ModelFormat, type Port, port, withKnown } from '../model.js';
import { converterOptions, embeddedByConverter, graphOf, markedSteps, valuesOf } from './preprocessing.js';
import { childrenOf, dtypeOf, parseIr, type XmlElement } from './xml.js';

const namesIn = (list: string | undefined) => list?.split(/(?<!\\),/);

function portOf(layer: XmlElement, side: 'input' | 'output'): Port {
  const [terminal] = childrenOf(layer, side, 'port');
  const [data] = side === 'output' ? childrenOf(layer, 'data') : [];
  const precision = data?.$element_type ?? terminal?.$precision ?? layer.$precision ?? 'unknown';
  const shape = childrenOf(terminal, 'dim').map((dim) => (/^[1-9]\d*$/.test(String(dim)) ? Number(dim) : null));
  const layout = childrenOf(terminal, 'rt_info', 'attribute').find(({ $name }) => $name === 'layout')?.$layout ?? '';
  return {
    ...port(layer.$name ?? '', dtypeOf(precision), data?.$shape === '...' ? null : shape, precision),
    aliases: namesIn(terminal?.$names),
    layout: /^\[(N,)?([CHW],?){3}\]$/.test(layout) ? layout.replace(/\W/g, '').toLowerCase() : undefined,
  };
}

/** A Result's own name is often made up, and its port may state no type. The port that feeds it knows both. */
function resultOf(layer: XmlElement, edges: readonly XmlElement[], layers: readonly XmlElement[]): Port {
  const edge = edges.find((each) => each['$to-layer'] === layer.$id);
  const maker = layers.find(({ $id }) => $id === edge?.['$from-layer']);
  const source = childrenOf(maker, 'output', 'port').find(({ $id }) => $id === edge?.['$from-port']);
  const own = portOf(layer, 'input');
  const typed = own.dtype === 'unknown' ? port(own.name, dtypeOf(source?.$precision ?? ''), own.shape) : own;
  return { ...own, ...typed, aliases: namesIn(layer.$output_names ?? source?.$names) };
}

function outputsOf(net: XmlElement, layers: readonly XmlElement[]): Port[] {
  const edges = childrenOf(net, 'edges', 'edge');
  if (Number(net.$version) >= 10) {
    return layers.filter(({ $type }) => $type === 'Result').map((layer) => resultOf(layer, edges, layers));
  }
  // Before version 10 there are no Result layers: an output is a layer that feeds no other.
  const feeding = new Set(edges.map((edge) => edge['$from-layer']));
  return layers
    .filter(({ $id, $type }) => !feeding.has($id) && $type !== 'Const')
    .map((each) => portOf(each, 'output'));
}

function readOpenVino(bytes: Bytes, path: string): ModelContent {
  const [net] = childrenOf(parseIr(bytes), 'net');
  const layers = childrenOf(net, 'layers', 'layer');
  const parameters = layers.filter(({ $type }) => $type === 'Parameter' || $type === 'Input');
  if (!net || parameters.length === 0) {
    throw new DataError('is XML, but no OpenVINO IR: it has no net with an input layer');
  }
  const stem = path.slice(0, path.length - extname(path).length);
  const weights = `${stem}.bin`;
  const graph = graphOf(net, weights);
  const options = converterOptions(net);
  const byConverter = parameters.length === 1 ? embeddedByConverter(new Map(options)) : undefined;
  const inputs = parameters.map((layer) => {
    const input = portOf(layer, 'output');
    return withKnown(input, { embedded: byConverter ?? embeddedIn(graph, valuesOf(layer)[0] ?? '', input) });
  });
  const outputs = outputsOf(net, layers);

  const steps = options.length > 0 ? options.map((option) => option.join(' ').trim()) : markedSteps(layers);
  const warning = `the IR already holds ${steps.join(' and ')}, so the pipeline must not apply that mean, scale or order again.`;
  const has = (type: string) => layers.some(({ $type }) => $type === type);
  return withClaims(
    {
      version: Number(net.$version),
      inputs,
      outputs,
      weights: has('Const') ? weights : undefined,
      warnings: steps.length > 0 ? [warning] : undefined,
    },
    has('DetectionOutput') ? { task: 'detection', head: 'detection-output' } : undefined,
    // Ultralytics' model_info says "letterbox" even for RT-DETR, so its own file comes first.
    ultralyticsBeside(path, { inputs, outputs }),
    modelInfo((key) => childrenOf(net, 'rt_info', 'model_info', key)[0]?.$value, "the IR's model_info"),
  );
}

function bits(bytes: Bytes) {
  const layers = childrenOf(parseIr(bytes), 'net', 'layers', 'layer');
  const constants = layers.filter(({ $type }) => $type === 'Const').flatMap((layer) => childrenOf(layer, 'data'));
  const types = constants.map(({ $element_type = '' }) => $element_type);
  if (layers.some(({ $type }) => $type === 'FakeQuantize') || types.some((type) => /^[iu][48]$/.test(type))) return 8;
  return types.some((type) => type.endsWith('f16')) ? 16 : 32;
}

export const openvino: ModelFormat = {
  name: 'openvino',
  extension: '.xml',
  recognizes: (bytes) => startsWith(bytes, '<'),
  read: readOpenVino,
  bits,
};
