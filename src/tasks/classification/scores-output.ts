// Which of a model's outputs holds the class scores, where several are vectors: another may be an embedding.
import type { Decision } from '../../decisions.js';
import { suggest, UsageError } from '../../errors.js';
import { IMAGENET_CLASSES } from '../../labels/imagenet.js';
import { describeOutputs, type Output, type Outputs } from '../outputs.js';
import type { Context } from '../task.js';
import { signOfEmbedding } from './embedding.js';
import { answerOf, isChoice, isVector, rank } from './ranking.js';

export interface ScoresOutput {
  /** Its place among the outputs. */
  position: number;
  decision?: Decision;
  /** Applies if the model turns out to be at chance, since then nothing shows that this was the right output. */
  refusalAtChance?: string;
}

export function scoresOutputOf(outputs: Outputs, stated: string | undefined, context: Context): ScoresOutput {
  const { model, classes, highestLabel } = context;
  const chosen = (output: Output, evidence: Decision['evidence'], source: string) => ({
    position: outputs.indexOf(output),
    decision: { subject: 'scores', choice: `the output ${describeOutputs([output])}`, evidence, source },
  });
  if (stated !== undefined) {
    const named = outputs.find(({ name }) => name === stated);
    if (named) return chosen(named, 'stated', '--set classification.scores');
    const names = outputs.map(({ name }) => name);
    throw new UsageError(`--set classification.scores: there is no output "${stated}". ${suggest(stated, names)}`);
  }
  const choice = outputs.findIndex(isChoice);
  if (choice >= 0) return { position: choice };
  const holdsFeatures = (vector: Output) => Number(signOfEmbedding(vector, context) !== undefined);
  const vectors = outputs.filter(isVector).sort((a, b) => holdsFeatures(a) - holdsFeatures(b));
  const counts = [
    model?.classes?.length,
    classes?.length,
    (highestLabel ?? 0) + 1,
    IMAGENET_CLASSES,
    IMAGENET_CLASSES + 1,
  ];
  const fitting = counts.flatMap((count) => vectors.filter(({ values }) => values.length === count));
  const first = fitting[0] ?? vectors.find(({ values }) => values.length > (highestLabel ?? 0));
  // Logits and their probabilities give the same ranking, so there is nothing to choose.
  const rankings = new Set(vectors.map((vector) => rank(vector).top.join()));
  const lengths = new Set(vectors.map(({ values }) => values.length));
  if (!first || (rankings.size === 1 && lengths.size === 1)) {
    const answer = answerOf(outputs);
    const sign = answer && isVector(answer) ? signOfEmbedding(answer, context) : undefined;
    return {
      position: answer ? outputs.indexOf(answer) : 0,
      refusalAtChance:
        sign &&
        `the output ${describeOutputs(vectors)} seems to be an embedding, since ${sign}, and as class scores it is no better than chance. Without labels it can still be saved and compared.`,
    };
  }
  if (new Set(fitting).size === 1) return chosen(first, 'stated', 'it alone has a score for each class');
  if (highestLabel === undefined)
    return chosen(first, 'assumed', 'it comes first; --set classification.scores names another');
  return {
    ...chosen(first, 'shown', 'it does better than chance'),
    refusalAtChance: `of the outputs ${describeOutputs(vectors)}, ${first.name} is no better than chance. Name the one with the class scores with --set classification.scores.`,
  };
}
