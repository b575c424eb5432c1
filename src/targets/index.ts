import { suggest, UsageError } from '../errors.js';
import { aisBench } from './ais-bench.js';
import { mlperf } from './mlperf.js';
import { npy } from './npy.js';
import { openvino } from './openvino.js';
import { raw } from './raw.js';
import { stacked } from './stacked.js';
import type { Target } from './target.js';

export const targets: readonly Target[] = [npy, mlperf, aisBench, openvino, raw, stacked];

export function targetNamed(name: string): Target {
  const target = targets.find((each) => each.name === name);
  if (!target)
    throw new UsageError(
      `unknown target "${name}". ${suggest(
        name,
        targets.map((each) => each.name),
      )}`,
    );
  return target;
}
