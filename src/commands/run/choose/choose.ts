// Chooses a recipe for a model and its data. docs/choosing.md has the rules.

import { basename, resolve } from 'node:path';
import { attempt, UsageError } from '../../../errors.js';
import { mainKind } from '../../../inputs/survey.js';
import { counted } from '../../../wording.js';
import type { ChosenRecipe } from './choice.js';
import { chooseForPictures } from './pictures.js';
import { chooseForSignals } from './signals.js';
import { type Asking, hasFailed, obstacleTo, surveyWith, trial } from './trial.js';

/** Enough samples to tell a recipe that works from one that scores at chance. */
const CHECKED = 48;

/** A whole recipe that travels with the model. */
function statedRecipe({ options, model }: Asking): ChosenRecipe | undefined {
  if (options.aipp || model?.inputs.some(({ aipp }) => aipp)) {
    const reason = options.aipp ? `the AIPP config ${basename(options.aipp)}` : 'the AIPP settings in the model';
    return { name: 'ascend-aipp', description: 'the bytes that AIPP takes in', evidence: 'metadata', reason };
  }
  const processor = options.processor ?? model?.processor;
  if (!processor) return undefined;
  return {
    name: 'huggingface',
    description: `as ${basename(processor)} says`,
    processor: resolve(processor),
    evidence: 'metadata',
    reason: options.processor ? '--processor' : 'the config beside the model',
  };
}

async function workedOut(asking: Asking): Promise<ChosenRecipe> {
  const kind = await mainKind(asking.options);
  return kind === 'picture' ? chooseForPictures(asking) : chooseForSignals(asking, kind);
}

const withWarning = (recipe: ChosenRecipe, warning: string): ChosenRecipe => ({
  ...recipe,
  warnings: [warning, ...(recipe.warnings ?? [])],
});

export async function chooseRecipe(asking: Asking): Promise<ChosenRecipe> {
  const { options, model } = asking;
  const stated = statedRecipe(asking);
  if (!stated && !model && !options.shape)
    throw new UsageError(
      'give --model, so that a recipe can be chosen for it, or name a pipeline ("tensorprep list").',
    );
  if (!stated) return workedOut(asking);
  // Only a config that happened to lie beside the model may be set aside. One that the user gave is meant.
  if (!stated.processor || options.processor) return stated;

  const config = basename(stated.processor);
  const surveyed = await attempt(surveyWith(stated, options));
  if (hasFailed(surveyed)) {
    const other = await attempt(workedOut(asking));
    if (hasFailed(other)) throw surveyed;
    return withWarning(other, `${config} beside the model was not used: ${surveyed.message}`);
  }
  if (obstacleTo(surveyed, asking)) return stated;
  const sample = Math.min(surveyed.labelling.kind === 'class' ? CHECKED : CHECKED / 8, surveyed.sources.length);
  const tried = await attempt(trial(stated, asking, { sample, limit: CHECKED }));
  if (hasFailed(tried) || !tried.atChance) return stated;
  const other = await attempt(workedOut(asking));
  if (hasFailed(other) || !other.winner) return stated;
  return withWarning(
    other,
    `${config} beside the model was not used: with it, the model is at chance on ${counted(tried.samples, 'sample')}.`,
  );
}
