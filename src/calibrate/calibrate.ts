import { suggest, UsageError } from '../errors.js';
import { Inputs, type PlannedInputs, planInputs } from '../inputs/inputs.js';
import { itemAt } from '../lists.js';
import { demandOf, readGivenModel } from '../models/demand.js';
import type { Plan } from '../pipeline/plan/plan.js';
import { isSavedPipeline, pipelineText } from '../pipeline/plan/save.js';
import type { PipelineGiven } from '../pipeline/recipe/load.js';
import { type RecipeOptions, readChanges } from '../pipeline/recipe/recipe.js';
import { type ProgressOptions, reporterOf } from '../progress.js';
import type { SampleOptions } from '../sources/choose.js';
import { pathOf } from '../sources/source.js';
import { reserveFile } from '../store/user-files.js';
import { methods } from './methods.js';
import { ANY_SCALE, unquantized } from './samples.js';
import { type CalibrateResult, findScale } from './scale.js';
import { findStatistics, type StatisticsResult } from './statistics.js';

export type { CalibrateResult, Calibration } from './scale.js';
export type { StatisticsResult };

export interface CalibrateOptions extends SampleOptions, Omit<RecipeOptions, 'quantize'>, ProgressOptions {
  /** Which one `savePipeline` uses; by default that with the best signal-to-noise ratio. */
  method?: (typeof methods)[number] | (string & {});
  /** By default int8 is symmetric and uint8 is not. */
  symmetric?: boolean;
  perChannel?: boolean;
  /** The share of values that the percentile method keeps; 99.99 by default. */
  percentile?: number;
  savePipeline?: string;
}

/** Finds each channel's mean and deviation, in place of a scale. */
export type StatisticsOptions = CalibrateOptions & { statistics: true };

/** Checks the place now, so that a refusal comes before the work. Only the plan's first output is written by default. */
function saverFor(
  pipeline: PipelineGiven,
  options: CalibrateOptions,
  { sources }: PlannedInputs,
): (plan: Plan) => void {
  const { savePipeline: path, model, labels, classes, processor, aipp } = options;
  if (!path) return () => {};
  const inputs = sources.flatMap((source) => source.files ?? source).map(pathOf);
  const reads = [
    typeof pipeline === 'string' ? pipeline : undefined,
    model,
    labels,
    classes,
    processor,
    aipp,
    ...inputs,
  ];
  const file = reserveFile(path, { flag: '--save-pipeline', reads, isOurs: isSavedPipeline });
  return (plan) => file.write(pipelineText(plan, path, [itemAt(plan.outputs, 0).name]));
}

async function calibrateScale(pipeline: PipelineGiven, options: CalibrateOptions): Promise<CalibrateResult> {
  const { percentile = 99.99, symmetric, perChannel } = options;
  const wanted = options.method?.replace('-', '');
  const method = methods.find((name) => name === wanted);
  if (wanted && !method) throw new UsageError(`unknown --method "${options.method}". ${suggest(wanted, methods)}`);
  if (!(percentile > 50 && percentile <= 100))
    throw new UsageError(`--percentile is above 50 and up to 100, not ${percentile}.`);
  const planned = await planInputs(pipeline, { ...options, quantize: ANY_SCALE });
  const save = saverFor(pipeline, options, planned);
  const [result, plan] = await findScale(
    planned,
    { method, symmetric, perChannel, percentile },
    reporterOf(options, 'calibrate'),
  );
  save(plan);
  return result;
}

async function calibrateStatistics(pipeline: PipelineGiven, options: CalibrateOptions): Promise<StatisticsResult> {
  if ([options.method, options.symmetric, options.percentile].some((given) => given !== undefined))
    throw new UsageError('--statistics finds no scale, so --method, --percentile and --symmetric do not apply.');
  // An integer model with no scale of its own gets floats for now. A scale can be found once they are normalised.
  const model = readGivenModel(options);
  const { dtype, input } = demandOf(model);
  const lacksScale = (dtype === 'int8' || dtype === 'uint8') && !input?.quantization;
  const quantize = lacksScale ? ANY_SCALE : undefined;
  const planned = await new Inputs(options).plan({ ...readChanges(options), pipeline, quantize }, model);
  const save = saverFor(pipeline, options, planned);
  const [result, plan] = await findStatistics(planned, reporterOf(options, 'calibrate'));
  const floats = plan.outputs.map((output) => ({ ...output, steps: unquantized(output.steps) }));
  save(lacksScale ? { ...plan, outputs: floats } : plan);
  return result;
}

/** Finds a scale and zero point for a pipeline's values or, with `statistics`, their mean and deviation. */
export function calibrate(pipeline: PipelineGiven, options: StatisticsOptions): Promise<StatisticsResult>;
export function calibrate(pipeline: PipelineGiven, options: CalibrateOptions): Promise<CalibrateResult>;
export function calibrate(pipeline: PipelineGiven, options: CalibrateOptions & { statistics?: boolean }) {
  return options.statistics ? calibrateStatistics(pipeline, options) : calibrateScale(pipeline, options);
}
