// A vector of features has the shape of a row of class scores, and must not be taken for one.
import { isProbability, type Output } from '../outputs.js';
import type { Context } from '../task.js';

const NAMES_FEATURES = /embed|feat|latent|hidden|pooler|descriptor/i;
const NAMES_SCORES = /logit|score|prob|softmax|class|pred/i;
/** Networks are as wide as a multiple of this, and next to no dataset has such a number of classes. */
const WIDTH_STEP = 64;

/** Why a vector seems to hold features. Undefined where it may well hold scores. */
export function signOfEmbedding({ name, values }: Output, { model, classes }: Context): string | undefined {
  const { length } = values;
  if ([model?.classes?.length, classes?.length].includes(length) || NAMES_SCORES.test(name)) return undefined;
  let total = 0;
  let squares = 0;
  let exponentials = 0;
  for (const value of values) {
    total += value;
    squares += value * value;
    exponentials += Math.exp(value);
  }
  const isOne = (value: number) => Math.abs(value - 1) < 0.02;
  if ((isOne(total) && values.every(isProbability)) || isOne(exponentials)) return undefined;
  if (NAMES_FEATURES.test(name)) return 'its name says so';
  if (length % WIDTH_STEP === 0) return `it has ${length} values, which are no probabilities`;
  return length > 8 && Math.abs(squares - 1) < 1e-3 ? 'its length is 1' : undefined;
}
