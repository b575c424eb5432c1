// The whole job: choose a recipe if none is named, prepare the dataset, and verify it if asked to.
import { UsageError } from '../../errors.js';
import type { VerifyOptions, VerifyResult } from '../../evaluate/verify.js';
import { checkOptions, type PrepareOptions as WriteOptions, type PrepareResult as Written } from './call.js';
import type { ChosenRecipe } from './choose/choice.js';
import { prepareWith } from './prepare.js';
import { settleRecipe } from './recipe.js';

const SCORING = ['min', 'max', 'minTop1', 'against', 'saveResults', 'savePredictions'] as const;

export interface PrepareOptions extends WriteOptions, Pick<VerifyOptions, (typeof SCORING)[number] | 'labelOffset'> {
  /** Then runs every sample through the model, and scores it. */
  verify?: boolean;
  /** The progress of the search for a recipe, and of the verification. */
  onInference?(done: number, total: number, phase: 'search' | 'verify'): void;
}

export interface PrepareResult extends Written {
  /** Where no pipeline was named. */
  recipe?: ChosenRecipe;
  verification?: VerifyResult;
}

/** Makes verify's checks before the work, so that a wrong call changes nothing. */
async function verifierFor(
  options: PrepareOptions,
): Promise<((taskSettings: string[]) => Promise<VerifyResult>) | undefined> {
  const { output, model, shard, modelInput, shape, layout, feed, subset = 'val', device, task, signal } = options;
  if (!options.verify) {
    const stray = SCORING.find((name) => options[name] !== undefined);
    if (stray)
      throw new UsageError(`--${stray.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`)} needs --verify.`);
    return undefined;
  }
  if (!model) throw new UsageError('--verify needs --model.');
  if (shard)
    throw new UsageError('a shard is only part of a dataset. Run "tensorprep verify" after "tensorprep merge".');
  const { checkVerifyOptions, verifySamples } = await import('../../evaluate/verify.js');
  const { min, max, minTop1, against, saveResults, savePredictions, labelOffset } = options;
  const asked: VerifyOptions = {
    model,
    modelInput,
    shape,
    layout,
    feed,
    subset,
    device,
    task,
    min,
    max,
    minTop1,
    against,
    saveResults,
    savePredictions,
    labelOffset,
    emit: options.emit?.length === 1 ? options.emit[0] : undefined,
    onProgress(done, total) {
      signal?.throwIfAborted();
      options.onInference?.(done, total, 'verify');
    },
  };
  const { input, labels, classes, select, processor, aipp } = options;
  checkVerifyOptions(asked, [input, labels, classes, select, processor, aipp].flat());
  return (set) => verifySamples(output, { ...asked, set }, { isOwnModel: true });
}

/** Prepares a dataset with a built-in pipeline or a pipeline file. Given none, it chooses one that suits the model. */
export function prepare(options: PrepareOptions): Promise<PrepareResult>;
export function prepare(pipeline: string | undefined, options: PrepareOptions): Promise<PrepareResult>;
export async function prepare(
  first: string | undefined | PrepareOptions,
  second?: PrepareOptions,
): Promise<PrepareResult> {
  const [named, given] = typeof first === 'object' ? [undefined, first] : [first, second];
  if (!given) throw new UsageError('prepare needs options, with an input and an output.');
  checkOptions(given);
  const verify = await verifierFor(given);
  const { pipeline, options, taskSettings, choice } = await settleRecipe(named, given, (done, total) =>
    given.onInference?.(done, total, 'search'),
  );
  const result: PrepareResult = await prepareWith(pipeline, options, choice);
  if (choice) {
    const { madeFor, warnings = [], ...recipe } = choice;
    const own = (given.set ?? []).filter((setting) => !taskSettings.includes(setting));
    result.recipe = own.length > 0 ? { ...recipe, overrides: own } : recipe;
    result.warnings.unshift(...warnings);
  }
  if (verify && !given.dryRun) result.verification = await verify(taskSettings);
  return result;
}
