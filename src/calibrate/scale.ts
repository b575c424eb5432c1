// A scale and zero point for a pipeline's values, by each method.

import { UsageError } from '../errors.js';
import type { PlannedInputs } from '../inputs/inputs.js';
import { cheapest, itemAt, sum, zip } from '../lists.js';
import type { Plan } from '../pipeline/plan/plan.js';
import type { StepReporter } from '../progress.js';
import { lengthOf } from '../tensor/tensor.js';
import { Distribution, merged, type Spread } from './distribution.js';
import { lossOf, type Method, methods, parametersOf, type Scheme } from './methods.js';
import { byChannel, onlyOutput, unquantized, visitBefore } from './samples.js';

const MAX_CHANNELS = 256;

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

interface Choices {
  method?: Method;
  symmetric?: boolean;
  perChannel?: boolean;
  percentile: number;
}

function calibrated(spreads: readonly Spread[], method: Method, scheme: Scheme): Calibration {
  const parameters = spreads.map((spread) => parametersOf(spread, method, scheme));
  const losses = zip(spreads, parameters).map(([spread, own]) => lossOf(spread, own, scheme));
  const total = (key: keyof (typeof losses)[number]) => sum(losses.map((loss) => loss[key]));
  return {
    method,
    scale: parameters.map(({ scale }) => scale),
    zeroPoint: parameters.map(({ zeroPoint }) => zeroPoint),
    clipped: total('clipped') / total('values'),
    snr: total('noise') > 0 ? 10 * Math.log10(total('signal') / total('noise')) : null,
  };
}

/** The quantised output, and after it a float one that `verify` can compare it with. */
function withScale(plan: Plan, at: number, { scale, zeroPoint }: Calibration): Plan {
  const output = onlyOutput(plan);
  const step = itemAt(output.steps, at);
  const steps = output.steps.with(at, { ...step, options: { ...step.options, scale, zeroPoint } });
  const float = { ...output, name: output.name === 'fp32' ? 'float' : 'fp32', steps: unquantized(steps) };
  return { ...plan, outputs: [{ ...output, steps }, float] };
}

/** The plan must quantise. Gives the figures, and the plan with the chosen scale in it. */
export async function findScale(
  planned: PlannedInputs,
  choices: Choices,
  onProgress?: StepReporter,
): Promise<[CalibrateResult, Plan]> {
  const { steps, spec } = onlyOutput(planned.plan);
  const at = steps.findIndex((step) => step.spec.quantization);
  const measured = itemAt(steps, at - 1).spec;
  const channels = choices.perChannel ? Number(lengthOf(measured, 'channel')) : 1;
  if (choices.perChannel && (!measured.axes.includes('channel') || channels > MAX_CHANNELS)) {
    throw new UsageError(
      `--per-channel needs an axis called channel, of up to ${MAX_CHANNELS}. For an array, name it with --input-axes.`,
    );
  }
  const distributions = Array.from({ length: channels }, () => new Distribution());
  const samples = await visitBefore(
    planned,
    at,
    (tensor) => {
      for (const [distribution, values] of zip(distributions, byChannel(tensor, channels)))
        distribution.add(values instanceof Float32Array ? values : new Float32Array(values));
    },
    onProgress,
  );

  const spreads = distributions.map(({ spread }) => spread);
  const dtype = spec.dtype as Scheme['dtype'];
  const { symmetric = dtype === 'int8', percentile } = choices;
  const all = methods.map((method) => calibrated(spreads, method, { dtype, symmetric, percentile }));
  const chosen =
    all.find(({ method }) => method === choices.method) ??
    cheapest(all, ({ snr }) => -(snr ?? Number.POSITIVE_INFINITY)).item;
  const { min, max } = merged(spreads);
  return [{ samples, dtype, symmetric, min, max, ...chosen, methods: all }, withScale(planned.plan, at, chosen)];
}
