// Stand-ins with the layouts of published datasets.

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
