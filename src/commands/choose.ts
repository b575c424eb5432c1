import { choose } from '../choose/choose.js';
import type { ChosenRecipe } from '../choose/request.js';
import { Inputs } from '../inputs/survey.js';
import { readGivenModel } from '../models/demand.js';
import { withSessions } from '../runtimes/sessions.js';
import { readSettingsApart } from './run/call.js';
import type { PrepareOptions } from './run/options.js';

type Writing = 'output' | 'target' | 'batch' | 'subset' | 'overwrite' | 'shard' | 'dryRun' | 'savePipeline' | 'verify';

export interface ChooseOptions extends Omit<PrepareOptions, Writing | 'onProgress' | 'onInference'> {
  onProgress?(done: number, total: number): void;
}

/** Chooses a recipe for a model and its data, as `prepare` does, and writes nothing. */
export async function chooseRecipe({ onProgress, ...options }: ChooseOptions): Promise<ChosenRecipe> {
  const { assume, signal } = options;
  const call = {
    ...(await readSettingsApart(undefined, options)),
    model: readGivenModel(options),
    inputs: new Inputs(options),
  };
  return withSessions((sessions) => choose({ ...call, sessions, assume, signal, onProgress }));
}
