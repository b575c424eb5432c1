// Settles which pipeline a call runs, and with which options.
import { statSync } from 'node:fs';
import { readModel } from '../models/index.js';
import { loadPipeline } from '../pipeline/recipe/load.js';
import { builtInStages } from '../stages/index.js';
import { keptChoice } from '../store/claims.js';
import type { PrepareOptions } from './call.js';
import { type ChosenRecipe, withCandidate } from './choose/choice.js';

/** A choice as the dataset keeps it. It holds for as long as `madeFor` is the same. */
interface Kept extends ChosenRecipe {
  madeFor: string;
  triedLabels: boolean;
}

export interface Settled {
  pipeline: string;
  options: PrepareOptions;
  /** The settings of `--set` that are for scoring. */
  taskSettings: string[];
  /** Where the user named no pipeline. */
  choice?: Kept;
}

/** In `run`, a stage or an output wins over a task of the same name. */
async function taskSettingsAmong(
  pipeline: string | undefined,
  { set = [], processor }: PrepareOptions,
): Promise<string[]> {
  const strangers = set.filter((setting) => !builtInStages.has(setting.replace(/\..*/s, '')));
  if (strangers.length === 0) return [];
  const chains = pipeline ? [...(await loadPipeline(pipeline, processor)).chains] : [];
  const taken = chains.flatMap(([output, chain]) => [output, ...chain.map(({ stage }) => stage.name)]);
  const { isTaskSetting } = await import('../tasks/settings.js');
  return strangers.filter((setting) => isTaskSetting(setting, taken));
}

function circumstancesOf({ model, modelInput, aipp, processor }: PrepareOptions): string {
  const stats = model === undefined ? undefined : statSync(model, { throwIfNoEntry: false });
  return JSON.stringify([stats?.size, Math.floor(stats?.mtimeMs ?? 0), modelInput, Boolean(aipp), processor]);
}

/** A guess is made again once there are labels to settle it. */
function reusableChoice(options: PrepareOptions): Kept | undefined {
  const kept = options.overwrite ? undefined : (keptChoice(options.output) as Kept | undefined);
  if (kept?.madeFor !== circumstancesOf(options)) return undefined;
  return kept.evidence === 'assumed' && options.labels && !kept.triedLabels ? undefined : kept;
}

export async function settleRecipe(
  pipeline: string | undefined,
  given: PrepareOptions,
  onProgress?: (done: number, total: number) => void,
): Promise<Settled> {
  const taskSettings = await taskSettingsAmong(pipeline, given);
  const options = { ...given, set: given.set?.filter((setting) => !taskSettings.includes(setting)) };
  if (pipeline !== undefined) return { pipeline, options, taskSettings };
  let choice = reusableChoice(options);
  if (!choice) {
    const { chooseRecipe } = await import('./choose/choose.js');
    const model = options.model === undefined ? undefined : readModel(options.model);
    const chosen = await chooseRecipe({ options, model, taskSettings, onProgress });
    choice = { ...chosen, madeFor: circumstancesOf(options), triedLabels: Boolean(options.labels) };
  }
  return { pipeline: choice.name, options: withCandidate(options, choice), taskSettings, choice };
}
