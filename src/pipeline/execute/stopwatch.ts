// Time by stage, for --profile. Stages are lazy and call each other, so a stage's clock stops while another runs.
import type { Raster } from '../../kernels/raster.js';
import type { Recording } from '../../stages/signal/recording.js';

/** Milliseconds by stage. */
export type Times = Record<string, number>;

let times: Times | undefined;
let running: string | undefined;
let since = 0;

function switchTo(label: string | undefined): string | undefined {
  const now = performance.now();
  const before = running;
  if (before && times) times[before] = (times[before] ?? 0) + now - since;
  running = label;
  since = now;
  return before;
}

/** Starts the clocks of this thread afresh, and returns what they held. */
export function takeTimes(): Times | undefined {
  const taken = times;
  times = {};
  return taken;
}

export function timed<T>(label: string, work: () => T): T {
  if (!times) return work();
  const before = switchTo(label);
  let result: T | undefined;
  try {
    result = work();
    return result instanceof Promise ? (result.finally(() => switchTo(before)) as T) : result;
  } finally {
    if (!(result instanceof Promise)) switchTo(before);
  }
}

export const timedRaster = (label: string, raster: Raster): Raster =>
  times ? { ...raster, read: (region) => timed(label, () => raster.read(region)) } : raster;

export function timedRecording(label: string, recording: Recording): Recording {
  if (!times) return recording;
  return {
    ...recording,
    traces: recording.traces.map((trace) => ({
      ...trace,
      read: (from, into) => timed(label, () => trace.read(from, into)),
    })),
  };
}
