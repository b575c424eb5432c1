import assert from 'node:assert/strict';
import { createTransform } from '#dist/index.js';
import { pipelineFile } from './tensors.js';

export const unpacked = (text) => Buffer.from(text, 'base64');
export const doubles = (text) => new Float64Array(new Uint8Array(unpacked(text)).buffer);
export const unpackedFiles = (files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [name, unpacked(text)]));

export const mono = (values) => ({
  dtype: 'float64',
  shape: [values.length],
  axes: ['time'],
  data: Float64Array.from(values),
});

/** Every window of a sample, in float64 as [channel, time]. */
export async function windowsOf(sample, stages, window, reader = { sampleRate: 100 }) {
  return (await createTransform(pipelineFile([{ 'read-signal': reader }, ...stages, { window }]))).all(sample);
}

export function assertNear(found, expected, tolerance, what = '') {
  assert.equal(found.length, expected.length, what);
  let worst = 0;
  for (let i = 0; i < found.length; i++) worst = Math.max(worst, Math.abs(found[i] - expected[i]));
  assert.ok(worst <= tolerance, `${what} is off by ${worst}`);
}
