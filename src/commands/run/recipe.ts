// Settles which pipeline a call runs, and with which options.
import { statSync } from 'node:fs';
import { readModel } from '../../models/index.js';
import { loadPipeline } from '../../pipeline/recipe/load.js';
import { builtInStages } from '../../stages/index.js';
import { keptChoice } from '../../store/state/claims.js';
import type { PrepareOptions } from './call.js';
import { type ChosenRecipe, withCandidate } from './choose/choice.js';
import type { Asking } from './choose/trial.js';

/** A choice as the dataset keeps it. It holds for as long as `madeFor` is the same. */
interface Kept extends ChosenRecipe {
  madeFor: string;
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
  const { isTaskSetting, readSettings } = await import('../../tasks/settings.js');
  const settings = strangers.filter((setting) => isTaskSetting(setting, taken));
  // Read here only to refuse a wrong one before the work.
  readSettings(settings);
  return settings;
}

interface Call extends PrepareOptions, Pick<Asking, 'labelOffset' | 'verify'> {
  /** How `slurm` chose the pipeline that it names to its shards. */
  chosen?: Kept;
}

function stampOf(path: string | undefined): (number | undefined)[] {
  const stats = path === undefined ? undefined : statSync(path, { throwIfNoEntry: false });
  return [stats?.size, Math.floor(stats?.mtimeMs ?? 0)];
}

const circumstancesOf = ({ model, modelInput, aipp, processor }: Call): string =>
  JSON.stringify([...stampOf(model), modelInput, Boolean(aipp), processor]);

/** A guess is made again whenever there are labels: whatever kept them from settling it may have been put right. */
function reusableChoice(options: Call): Kept | undefined {
  const kept = options.overwrite ? undefined : (keptChoice(options.output) as Kept | undefined);
  if (kept?.madeFor !== circumstancesOf(options)) return undefined;
  return kept.evidence === 'assumed' && options.labels ? undefined : kept;
}

export async function settleRecipe(
  pipeline: string | undefined,
  given: Call,
  onProgress?: (done: number, total: number) => void,
): Promise<Settled> {
  const taskSettings = await taskSettingsAmong(pipeline, given);
  const options = { ...given, set: given.set?.filter((setting) => !taskSettings.includes(setting)) };
  if (pipeline !== undefined) return { pipeline, options, taskSettings, choice: given.chosen };
  let choice = reusableChoice(options);
  if (!choice) {
    const { chooseRecipe } = await import('./choose/choose.js');
    const model = options.model === undefined ? undefined : readModel(options.model);
    const { labelOffset, verify } = given;
    const chosen = await chooseRecipe({ options, model, taskSettings, labelOffset, verify, onProgress });
    choice = { ...chosen, madeFor: circumstancesOf(options) };
  }
  return { pipeline: choice.name, options: withCandidate(options, choice), taskSettings, choice };
}
