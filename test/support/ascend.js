import { encode } from './protobuf.js';
import { file } from './scratch.js';

export const jpegMatrix = {
  csc_switch: true,
  ...Object.fromEntries(
    [256, 0, 359, 256, -88, -183, 256, 454, 0].map((weight, i) => [`matrix_r${Math.floor(i / 3)}c${i % 3}`, weight]),
  ),
  input_bias_0: 0,
};

export const sized = (width, height = width) => ({ src_image_size_w: width, src_image_size_h: height });

export function aippFile(fields) {
  const lines = Object.entries({ aipp_mode: 'static', ...fields }).map(([name, value]) => `  ${name}: ${value}\n`);
  return file('aipp.cfg', `aipp_op {\n${lines.join('')}}\n`);
}

const attributes = (values) => Object.entries(values).map(([name, value]) => ({ 1: name, 2: value }));

function aippValue(name, value) {
  if (typeof value === 'boolean') return { 5: Number(value) };
  if (name.startsWith('matrix')) return { 1: { 3: value } };
  return /^(min|var)/.test(name) ? { 4: { float: value } } : { 3: value };
}

/** An .om built from the published layout. An input is `{ name, dtype, shape, size, index, type, aipp }`, with codes for enums. */
export function omBytes(inputs, { wide = false } = {}) {
  const ops = inputs.map(({ name, dtype, shape, size, index, aipp, type = 'Data' }) => {
    const settings = aipp && {
      aipp: {
        10: {
          2: attributes(Object.fromEntries(Object.entries(aipp).map(([key, value]) => [key, aippValue(key, value)]))),
        },
      },
    };
    const descriptor = { 2: dtype, 3: { 1: shape }, 10: size };
    return {
      1: name,
      2: type,
      10: attributes({ ...settings, ...(index !== undefined && { index: { 3: index } }) }),
      33: descriptor,
      34: { ...descriptor, 10: size + 32 },
    };
  });
  const partitions = [
    [8, Buffer.alloc(24, 1)],
    [0, encode({ 7: { 6: ops } })],
    [1, Buffer.alloc(100, 2)],
  ];
  const word = wide ? 8 : 4;
  const table = Buffer.alloc(word * (1 + 3 * partitions.length));
  table.writeUInt32LE(partitions.length);
  let offset = 0;
  for (const [i, [type, data]] of partitions.entries()) {
    for (const [j, value] of [type, offset, data.length].entries()) table.writeUInt32LE(value, word * (1 + 3 * i + j));
    offset += data.length;
  }
  const header = Buffer.alloc(256);
  header.write('IMOD');
  header.writeUInt32LE(256, 4);
  header.writeUInt32LE(table.length + offset, wide ? 184 : 76);
  return Buffer.concat([header, table, ...partitions.map(([, data]) => data)]);
}
