import { DataError } from '../../errors.js';
import type { Bytes } from '../../formats/bytes.js';
import { parseXml } from '../../formats/xml.js';
import type { DType } from '../../tensor/dtype.js';
import { isDType } from '../../tensor/dtype.js';
import { byteSize } from '../../wording.js';

const MAX_XML_BYTES = 200e6;

/** Attributes are strings under `$name`; children are lists under their tag. */
export type XmlElement = { [tag: string]: XmlElement[] | undefined } & {
  [attribute: `$${string}`]: string | undefined;
};

export const childrenOf = (element: XmlElement | undefined, ...tags: string[]): XmlElement[] =>
  tags.reduce((parents, tag) => parents.flatMap((parent) => parent[tag] ?? []), element ? [element] : []);

/** An IR writes a type as `f32` in one place and as `FP32` in another. */
export function dtypeOf(precision: string): DType | undefined {
  const name = precision
    .toLowerCase()
    .replace(/^fp?(?=\d)/, 'float')
    .replace(/^i(?=\d)/, 'int')
    .replace(/^u(?=\d)/, 'uint')
    .replace('boolean', 'bool');
  return isDType(name) ? name : undefined;
}

export function parseIr(bytes: Bytes): XmlElement {
  if (bytes.size > MAX_XML_BYTES) {
    throw new DataError(`holds ${byteSize(bytes.size)}; the limit for an IR's XML is ${byteSize(MAX_XML_BYTES)}`);
  }
  return parseXml(new TextDecoder().decode(bytes.read(0, bytes.size)), {
    ignoreAttributes: false,
    attributeNamePrefix: '$',
    isArray: (_name, _path, _leaf, isAttribute) => !isAttribute,
  }) as XmlElement;
}
