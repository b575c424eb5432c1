// The Image.* keys of ONNX's metadata (docs/MetadataProps.md in onnx/onnx). Keys and values ignore letter case.
import type { Preprocessing } from '../model.js';
import type { Claims } from './claims.js';

const CHANNELS = new Map<unknown, Preprocessing['channels']>([
  ['rgb8', 'RGB'],
  ['rgba8', 'RGB'],
  ['bgr8', 'BGR'],
  ['bgra8', 'BGR'],
  ['gray8', 'gray'],
]);

const RANGES = new Map<unknown, Pick<Preprocessing, 'mean' | 'std'>>([
  ['nominalrange_0_255', { mean: [0], std: [1] }],
  ['normalized_0_1', { mean: [0], std: [255] }],
  ['normalized_1_1', { mean: [127.5], std: [127.5] }],
  ['nominalrange_16_235', { mean: [(-16 * 255) / 219], std: [255 / 219] }],
]);

export function imageProperties(properties: Record<string, string>): Claims | undefined {
  const values = new Map(Object.entries(properties).map(([key, value]) => [key.toLowerCase(), value.toLowerCase()]));
  const channels = CHANNELS.get(values.get('image.bitmappixelformat'));
  const range = RANGES.get(values.get('image.nominalpixelrange'));
  if (!channels && !range) return undefined;
  return { preprocessing: { origin: "the model's Image properties", channels, ...structuredClone(range) } };
}
