import { choose } from '../choose/choose.js';
import type { ChosenRecipe } from '../choose/request.js';
import { Inputs } from '../inputs/inputs.js';
import { readGivenModel } from '../models/demand.js';
import { reporterOf } from '../progress.js';
import { withSessions } from '../workers/inference/sessions.js';
import { readSettingsApart } from './run/call.js';
import type { PrepareOptions } from './run/options.js';

type Writing = 'output' | 'target' | 'batch' | 'subset' | 'overwrite' | 'shard' | 'dryRun' | 'savePipeline' | 'verify';

export type ChooseOptions = Omit<PrepareOptions, Writing>;

/** Chooses a recipe for a model and its data, as `prepare` does, and writes nothing. */
export async function chooseRecipe(options: ChooseOptions): Promise<ChosenRecipe> {
  const { assume, signal } = options;
  const onProgress = reporterOf(options, 'search');
  const call = {
    ...(await readSettingsApart(undefined, options)),
    model: readGivenModel(options),
    inputs: new Inputs(options),
  };
  return withSessions((sessions) => choose({ ...call, sessions, assume, signal, onProgress }), options.jobs);
}
