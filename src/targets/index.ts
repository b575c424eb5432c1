import { suggest, UsageError } from '../errors.js';
import { aisBench } from './ais-bench.js';
import { cArray } from './c-array.js';
import { mlperf } from './mlperf.js';
import { mlperfTiny } from './mlperf-tiny.js';
import { npy } from './npy.js';
import { onnxTestData } from './onnx-test-data.js';
import { openvino } from './openvino.js';
import { qnn } from './qnn.js';
import { raw } from './raw.js';
import { rknn } from './rknn.js';
import { stacked } from './stacked.js';
import type { Target } from './target.js';

const all = [npy, mlperf, mlperfTiny, aisBench, openvino, raw, stacked, qnn, rknn, onnxTestData, cArray];

export const targets: readonly Target[] = all;
export type TargetName = (typeof all)[number]['name'];

export function targetNamed(name: string): Target {
  const target = targets.find((each) => each.name === name);
  if (target) return target;
  const names = targets.map((each) => each.name);
  throw new UsageError(`unknown target "${name}". ${suggest(name, names)}`);
}
