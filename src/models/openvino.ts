// OpenVINO's IR: the .xml half, versions 2 to 11.
import { createRequire } from 'node:module';
import { DataError } from '../errors.js';
import { type Bytes, bufferOf, startsWith } from '../formats/bytes.js';
import type { DType } from '../tensor/dtype.js';
import { byteSize } from '../wording.js';
import { type ModelContent, type ModelFormat, type Port, port } from './model.js';

const MAX_XML_BYTES = 200e6;

/** Attributes are strings under `$name`; children are lists under their tag. */
type Element = { [tag: string]: Element[] | undefined } & { [attribute: `$${string}`]: string | undefined };

const childrenOf = (element: Element | undefined, ...tags: string[]): Element[] =>
  tags.reduce((parents, tag) => parents.flatMap((parent) => parent[tag] ?? []), element ? [element] : []);

function dtypeOf(precision: string): DType | undefined {
  const [, kind, bits] = /^(fp?|i|u)(8|16|32|64)$/i.exec(precision) ?? [];
  if (/^bool/i.test(precision)) return 'bool';
  return kind ? (`${{ f: 'float', i: 'int', u: 'uint' }[kind[0]!.toLowerCase()]}${bits}` as DType) : undefined;
}

function portOf(layer: Element, side: 'input' | 'output'): Port {
  const [terminal] = childrenOf(layer, side, 'port');
  const [data] = side === 'output' ? childrenOf(layer, 'data') : [];
  const precision = data?.$element_type ?? terminal?.$precision ?? layer.$precision ?? 'unknown';
  const shape = childrenOf(terminal, 'dim').map((dim) => (/^[1-9]\d*$/.test(String(dim)) ? Number(dim) : null));
  const layout = childrenOf(terminal, 'rt_info', 'attribute').find(
    (attribute) => attribute.$name === 'layout',
  )?.$layout;
  return {
    ...port(layer.$name ?? '', dtypeOf(precision), data?.$shape === '...' ? null : shape, precision),
    aliases: terminal?.$names?.split(/(?<!\\),/),
    layout: /^\[(N,)?([CHW],?){3}\]$/.test(layout ?? '') ? layout!.replace(/\W/g, '').toLowerCase() : undefined,
  };
}

/** The converter records its options somewhere below the net; where depends on the version. */
function foldedSteps(element: Element): string[] {
  return Object.entries(element as Record<string, unknown>).flatMap(([tag, children]) => {
    if (tag === 'layers' || tag === 'edges' || !Array.isArray(children)) return [];
    const value = (children[0] as Element | undefined)?.$value ?? '';
    const numbers = (value.replace(/[^,[(]*[[(]/g, ',').match(/-?\d+\.?\d*(e[+-]?\d+)?/gi) ?? []).map(Number);
    const neutral = { mean_values: 0, scale_values: 1, scale: 1 }[tag];
    if (neutral !== undefined) return numbers.some((number) => number !== neutral) ? [`${tag} ${value}`] : [];
    if (tag === 'reverse_input_channels') return value === 'True' ? [tag] : [];
    return children.filter((child) => typeof child === 'object').flatMap(foldedSteps);
  });
}

function readOpenVino(bytes: Bytes): ModelContent {
  if (bytes.size > MAX_XML_BYTES)
    throw new DataError(`holds ${byteSize(bytes.size)}; the limit for an IR's XML is ${byteSize(MAX_XML_BYTES)}`);
  const { XMLParser, XMLValidator } = createRequire(import.meta.url)(
    'fast-xml-parser',
  ) as typeof import('fast-xml-parser');
  const text = new TextDecoder().decode(bufferOf(bytes.read(0, bytes.size)));
  const validity = XMLValidator.validate(text);
  if (validity !== true)
    throw new DataError(
      `is truncated or not well-formed XML (line ${validity.err.line}: ${validity.err.msg.slice(0, 100)})`,
    );
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: '$',
    parseTagValue: false,
    isArray: (_name, _path, _leaf, isAttribute) => !isAttribute,
  });
  const [net] = childrenOf(parser.parse(text), 'net');
  const layers = childrenOf(net, 'layers', 'layer');
  const inputs = layers.filter(({ $type }) => $type === 'Parameter' || $type === 'Input');
  if (!net || inputs.length === 0) throw new DataError('is XML, but no OpenVINO IR: it has no net with an input layer');

  // Before version 10 there are no Result layers: an output is a layer that feeds no other.
  const feeding = new Set(childrenOf(net, 'edges', 'edge').map((edge) => edge['$from-layer']));
  const outputs = layers.filter(({ $id, $type }) =>
    Number(net.$version) >= 10 ? $type === 'Result' : !feeding.has($id) && $type !== 'Const',
  );
  const folded = foldedSteps(net);
  return {
    version: Number(net.$version),
    inputs: inputs.map((layer) => portOf(layer, 'output')),
    outputs: outputs.map((layer) => portOf(layer, layer.$type === 'Result' ? 'input' : 'output')),
    warnings:
      folded.length > 0
        ? [
            `the IR already holds ${folded.join(' and ')}, so the pipeline must not apply that mean, scale or order again.`,
          ]
        : undefined,
  };
}

export const openvino: ModelFormat = {
  name: 'openvino',
  extension: '.xml',
  recognizes: (bytes) => startsWith(bytes, '<'),
  read: readOpenVino,
};
