import { createRequire } from 'node:module';
import type { X2jOptions } from 'fast-xml-parser';
import { DataError } from '../errors.js';

let library: typeof import('fast-xml-parser') | undefined;

/** Text stays text, even where it looks like a number. An error is worded to follow the file's name. */
export function parseXml(text: string, options: X2jOptions): unknown {
  library ??= createRequire(import.meta.url)('fast-xml-parser') as typeof import('fast-xml-parser');
  const validity = library.XMLValidator.validate(text);
  if (validity !== true) {
    const { line, msg } = validity.err;
    throw new DataError(`is truncated or not well-formed XML (line ${line}: ${msg.slice(0, 100)})`);
  }
  // Only with `htmlEntities` does the parser read XML's own references by number, such as &#233;.
  return new library.XMLParser({ parseTagValue: false, htmlEntities: true, ...options }).parse(text);
}
