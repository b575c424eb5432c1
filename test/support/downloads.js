// Stand-ins with the layouts of published datasets.
import { crc32 } from 'node:zlib';

/** Unsigned bytes, as MNIST's are. */
export function idxBytes(shape, values) {
  const lengths = Buffer.from(Uint32Array.from(shape).buffer).swap32();
  return Buffer.concat([Buffer.from([0, 0, 8, shape.length]), lengths, Buffer.from(values)]);
}

/** A record for each list of labels. By default its planes hold ten times its first label, and one and two more. */
export function cifarBatch(records, levelsOf = ([label]) => [10 * label, 10 * label + 1, 10 * label + 2]) {
  const planesOf = (labels) => levelsOf(labels).map((level) => Buffer.alloc(1024, level));
  return Buffer.concat(records.flatMap((labels) => [Buffer.from(labels), ...planesOf(labels)]));
}

/** A zip of `[name, bytes]` pairs, stored as numpy.savez stores them. */
export function zipOf(entries) {
  const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
  const files = [];
  const directory = [];
  for (const [name, bytes] of entries) {
    const sizes = words(0, crc32(bytes), bytes.length, bytes.length, name.length);
    const about = Buffer.concat([Buffer.from([20, 0, 0, 0, 0, 0]), sizes]);
    const offset = words(Buffer.concat(files).length);
    directory.push(Buffer.from('PK\x01\x02\x14\0'), about, Buffer.alloc(10), offset, Buffer.from(name));
    files.push(Buffer.from('PK\x03\x04'), about, Buffer.from(name), bytes);
  }
  const end = words(
    0x06054b50,
    0,
    entries.length * 0x10001,
    Buffer.concat(directory).length,
    Buffer.concat(files).length,
  );
  return Buffer.concat([...files, ...directory, end, Buffer.alloc(2)]);
}

/** Mono, 16 bits, at 16 kHz. */
export function wavBytes(samples) {
  const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
  const data = Buffer.from(Int16Array.from(samples, (sample) => Math.round(sample * 32767)).buffer);
  const format = words(16, 0x10001, 16000, 32000, 0x100002);
  const parts = ['RIFF', words(36 + data.length), 'WAVEfmt ', format, 'data', words(data.length), data];
  return Buffer.concat(parts.map((part) => Buffer.from(part)));
}
