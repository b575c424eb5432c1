import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { memoryBytes } from '#dist/formats/bytes.js';
import { npyHeader, readNpyHeader, readNpyValues } from '#dist/formats/npy.js';
import { createTransform } from '#dist/index.js';
import { bytesOf, fromNumbers } from '#dist/tensor/dtype.js';
import { seeded } from './random.js';
import { file } from './scratch.js';

export const pixels = (height, width, data = seeded(height * 1000 + width).bytes(height * width * 3)) => ({
  dtype: 'uint8',
  shape: [height, width, 3],
  axes: ['height', 'width', 'channel'],
  data,
});

/** A sharp image of noise, to be saved in some format. */
export const noise = (height, width, seed = 1) =>
  sharp(seeded(seed).bytes(height * width * 3), { raw: { width, height, channels: 3 } });

/** JSON is YAML too. */
export const pipelineFile = (stages, rest = {}) => file('pipeline.yaml', JSON.stringify({ stages, ...rest }));

export const decode = (like = 'opencv') => ({ 'decode-image': { like } });

/** Sends one sample through stages that follow decode-image. */
export const through = async (stages, sample, options) =>
  (await createTransform(pipelineFile([decode(), ...stages]), options))(sample);

export function loadNpy(...parts) {
  const bytes = memoryBytes(readFileSync(join(...parts)));
  const header = readNpyHeader(bytes);
  return { dtype: header.dtype, shape: header.shape, data: readNpyValues(bytes, header) };
}

export const npyBytes = (dtype, shape, values) =>
  Buffer.concat([npyHeader(dtype, shape), bytesOf(fromNumbers(values, dtype))]);
