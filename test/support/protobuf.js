import { PbfWriter } from 'pbf';

/** Encodes `{ fieldNumber: value }`. A value is an integer, a string, bytes, `{ float }`, a message, or a list of these. */
export function encode(message) {
  const writer = new PbfWriter();
  for (const [key, values] of Object.entries(message)) {
    for (const value of [values].flat()) {
      const field = Number(key);
      if (value === undefined) continue;
      if (typeof value === 'number') writer.writeVarintField(field, value);
      else if (typeof value === 'string') writer.writeStringField(field, value);
      else if ('float' in value) writer.writeFloatField(field, value.float);
      else writer.writeBytesField(field, value instanceof Uint8Array ? value : encode(value));
    }
  }
  return Buffer.from(writer.finish());
}
