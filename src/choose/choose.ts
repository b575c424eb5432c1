// Chooses a recipe for a model and its data. docs/choosing.md has the rules.
import { basename, resolve } from 'node:path';
import { attempt, TensorprepError, UsageError, unlessFailed } from '../errors.js';
import { demandOf } from '../models/demand.js';
import type { Choice } from './candidate.js';
import { evidenceOfProcessor } from './pictures/evidence.js';
import { pictureQuestions } from './pictures/questions.js';
import type { ChooseRequest, ChosenRecipe } from './request.js';
import { type Questions, settle } from './settle.js';
import { arrayQuestions } from './signals/arrays.js';
import { recordingQuestions } from './signals/recordings.js';

const whole = (choice: Choice, statedBy: string): Questions => ({
  questions: [{ subject: 'recipe', choices: [choice], statedBy }],
});

/** A whole recipe that travels with the model. */
function statedRecipe({ changes, model: { model, aipp } }: ChooseRequest): Questions | undefined {
  if (aipp || model?.inputs.some((input) => input.aipp)) {
    const source = aipp ? `the AIPP config ${basename(aipp)}` : 'the AIPP settings in the model';
    return whole({ pipeline: 'ascend-aipp', description: 'the bytes that AIPP takes in' }, source);
  }
  const processor = changes.processor ?? model?.processor;
  if (!processor) return undefined;
  return whole(
    { pipeline: 'huggingface', description: `as ${basename(processor)} says`, processor: resolve(processor) },
    changes.processor ? '--processor' : 'the config beside the model',
  );
}

async function workOut(request: ChooseRequest): Promise<ChosenRecipe> {
  const kind = await request.inputs.mainKind();
  if (kind === 'picture') return (await settle(request, await pictureQuestions(request))).recipe;
  // An array that is longer than the model's input is a recording.
  const arrays = kind === 'array' ? await attempt(arrayQuestions(request)) : undefined;
  if (arrays && !(arrays instanceof TensorprepError)) return (await settle(request, arrays)).recipe;
  const recordings = await attempt(recordingQuestions(request));
  if (recordings instanceof TensorprepError) throw arrays ?? recordings;
  return (await settle(request, recordings)).recipe;
}

export async function choose(request: ChooseRequest): Promise<ChosenRecipe> {
  const { changes, model: given } = request;
  const stated = statedRecipe(request);
  if (!stated && !given.model && !given.shape)
    throw new UsageError(
      'give --model, so that a recipe can be chosen for it, or name a pipeline ("tensorprep list").',
    );
  if (!stated) return workOut(request);

  // Only a config that happened to lie beside the model may be set aside. One that the user gave is meant.
  const beside = changes.processor ? undefined : stated.questions[0]?.choices[0]?.processor;
  if (!beside) return (await settle(request, stated)).recipe;
  // A config for pictures cannot read arrays. Their own questions take its values into account.
  const isForPixels = await unlessFailed(evidenceOfProcessor(beside, demandOf(given)));
  if (isForPixels && (await request.inputs.mainKind()) === 'array') return workOut(request);

  const withoutConfig = (recipe: ChosenRecipe, why: string): ChosenRecipe => ({
    ...recipe,
    warnings: [`${basename(beside)} beside the model was not used: ${why}`, ...(recipe.warnings ?? [])],
  });
  const settled = await attempt(settle(request, stated));
  if (settled instanceof TensorprepError) {
    const other = await unlessFailed(workOut(request));
    if (!other) throw settled;
    return withoutConfig(other, settled.message);
  }
  const other = settled.atChance ? await unlessFailed(workOut(request)) : undefined;
  return other?.winner ? withoutConfig(other, 'with it, the model is at chance.') : settled.recipe;
}
