import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DataError, suggest, UsageError } from '../errors.js';
import { spoolAt } from '../formats/spool.js';
import { Executor } from '../pipeline/execute/executor.js';
import { streamSource } from '../pipeline/execute/stream.js';
import type { Plan, PlannedOutput } from '../pipeline/plan/plan.js';
import { savePipeline } from '../pipeline/plan/save.js';
import type { RecipeOptions } from '../pipeline/recipe/recipe.js';
import { type Survey, survey } from '../pipeline/survey.js';
import type { SampleOptions } from '../sources/choose.js';
import { toNumbers } from '../tensor/dtype.js';
import { lengthOf } from '../tensor/tensor.js';
import { transpose } from '../tensor/transpose.js';
import { Distribution, merged, type Spread } from './distribution.js';
import { lossOf, type Method, methods, parametersOf, type Scheme } from './methods.js';

const MAX_CHANNELS = 256;

export interface CalibrateOptions extends SampleOptions, Omit<RecipeOptions, 'quantize'> {
  /** Which one `savePipeline` uses; by default that with the best signal-to-noise ratio. */
  method?: string;
  /** By default int8 is symmetric and uint8 is not. */
  symmetric?: boolean;
  perChannel?: boolean;
  /** The share of values that the percentile method keeps; 99.99 by default. */
  percentile?: number;
  savePipeline?: string;
  onProgress?(done: number, total: number): void;
}

export interface Calibration {
  method: Method;
  /** One value, or one for each channel. */
  scale: number[];
  zeroPoint: number[];
  /** The share of values that are clipped. */
  clipped: number;
  /** The signal-to-noise ratio in dB; null where nothing is lost. */
  snr: number | null;
}

export interface CalibrateResult extends Calibration, Omit<Scheme, 'percentile'> {
  samples: number;
  min: number;
  max: number;
  methods: Calibration[];
}

async function measure({ plan, sources }: Survey, output: PlannedOutput, options: CalibrateOptions) {
  const channels = options.perChannel ? lengthOf(output.spec, 'channel')! : 1;
  if (options.perChannel && (!output.spec.axes.includes('channel') || channels > MAX_CHANNELS)) {
    throw new UsageError(
      `--per-channel needs an axis called channel, of up to ${MAX_CHANNELS}. For an array, name it with --input-axes.`,
    );
  }
  const distributions = Array.from({ length: channels }, () => new Distribution());
  const cut: Plan = { ...plan, outputs: [output] };
  const executor = await Executor.create(cut);
  const scratch = mkdtempSync(join(tmpdir(), 'tensorprep-'));
  let samples = 0;
  try {
    for (const [done, source] of sources.entries()) {
      await streamSource(
        cut,
        executor,
        source,
        (files) => spoolAt(join(scratch, 'spool'), files),
        (_, tensor) => {
          const { data, dtype } =
            channels > 1 ? transpose(tensor, ['channel', ...tensor.axes.filter((axis) => axis !== 'channel')]) : tensor;
          const values = data instanceof Float32Array ? data : new Float32Array(toNumbers(data, dtype));
          const length = values.length / channels;
          for (const [i, distribution] of distributions.entries())
            distribution.add(values.subarray(i * length, (i + 1) * length));
          samples++;
        },
      );
      rmSync(join(scratch, 'spool'), { force: true });
      options.onProgress?.(done + 1, sources.length);
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  if (samples === 0) throw new DataError('the input gives no sample: every recording is shorter than a window.');
  return { samples, spreads: distributions.map(({ spread }) => spread) };
}

function calibrated(spreads: readonly Spread[], method: Method, scheme: Scheme): Calibration {
  const parameters = spreads.map((spread) => parametersOf(spread, method, scheme));
  const losses = spreads.map((spread, i) => lossOf(spread, parameters[i]!, scheme));
  const sum = (key: keyof (typeof losses)[number]) => losses.reduce((total, loss) => total + loss[key], 0);
  return {
    method,
    scale: parameters.map(({ scale }) => scale),
    zeroPoint: parameters.map(({ zeroPoint }) => zeroPoint),
    clipped: sum('clipped') / sum('values'),
    snr: sum('noise') > 0 ? 10 * Math.log10(sum('signal') / sum('noise')) : null,
  };
}

/** The quantised output, and beside it, written only when asked for, the float one that `verify` can compare it with. */
function save(plan: Plan, at: number, { scale, zeroPoint }: Calibration, path: string): void {
  const output = plan.outputs[0]!;
  const step = output.steps[at]!;
  const quantized = {
    ...output,
    steps: output.steps.with(at, { ...step, options: { ...step.options, scale, zeroPoint } }),
  };
  const float = {
    ...output,
    name: output.name === 'fp32' ? 'float' : 'fp32',
    steps: output.steps.with(at, { ...step, stage: 'cast', options: { dtype: 'float32' } }),
  };
  savePipeline({ ...plan, outputs: [quantized, float] }, path, [output.name]);
}

/** Finds a scale and zero point for a pipeline's values, by each method. */
export async function calibrate(pipeline: string, options: CalibrateOptions): Promise<CalibrateResult> {
  const { percentile = 99.99 } = options;
  const wanted = options.method?.replace('-', '');
  if (wanted && !methods.includes(wanted as Method))
    throw new UsageError(`unknown --method "${options.method}". ${suggest(wanted, methods)}`);
  if (!(percentile > 50 && percentile <= 100))
    throw new UsageError(`--percentile is above 50 and up to 100, not ${percentile}.`);
  // A stand-in scale puts the quantize stage where it belongs, and lets the plan fit an integer model.
  const surveyed = await survey(pipeline, { ...options, quantize: 'scale=1' });
  const { plan } = surveyed;
  if (plan.outputs.length > 1)
    throw new UsageError(
      `calibrate works on one output. Choose among ${plan.outputs.map(({ name }) => name).join(', ')} with --emit.`,
    );
  const output = plan.outputs[0]!;
  const at = output.steps.findIndex(({ stage, module }) => !module && stage === 'quantize');
  const { samples, spreads } = await measure(
    surveyed,
    { ...output, steps: output.steps.slice(0, at), spec: output.steps[at - 1]!.spec },
    options,
  );

  const dtype = output.spec.dtype as Scheme['dtype'];
  const scheme = { dtype, symmetric: options.symmetric ?? dtype === 'int8', percentile };
  const all = methods.map((method) => calibrated(spreads, method, scheme));
  const quality = ({ snr }: Calibration) => snr ?? Number.POSITIVE_INFINITY;
  const chosen =
    all.find(({ method }) => method === wanted) ??
    all.reduce((best, each) => (quality(each) > quality(best) ? each : best));
  if (options.savePipeline) save(plan, at, chosen, options.savePipeline);
  const { min, max } = merged(spreads);
  return { samples, dtype, symmetric: scheme.symmetric, min, max, ...chosen, methods: all };
}
