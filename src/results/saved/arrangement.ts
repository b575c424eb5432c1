// A device may give an output in another layout than the model's, or in the other 8-bit type, and bare bytes do not say so.
import type { Decision } from '../../decisions.js';
import { unlessFailed } from '../../errors.js';
import { itemAt, mean, sum } from '../../lists.js';
import type { Model } from '../../models/model.js';
import type { Batch } from '../../runtimes/index.js';
import { type RawOutputs, realOutputs, valueAt } from '../../tasks/outputs.js';
import { Scoring, type ScoringOptions } from '../../tasks/scoring.js';
import type { Sample } from '../../tasks/task.js';
import { bytesOf, toNumbers, viewAs } from '../../tensor/dtype.js';
import { longAxes } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';

/** By how much the mean quality, from 0 to 1, must rise for the labels to have shown anything. */
const CLEAR_GAIN = 0.05;
/** How much less the values must change from place to place, where there are no labels to tell. */
const CLEARLY_SMOOTHER = 0.6;

/** One way in which a device may have rearranged some outputs. */
interface Arrangement {
  subject: string;
  choice: string;
  /** Gives such outputs as the model would have, and leaves the others alone. */
  restore(raw: RawOutputs): RawOutputs;
  /** Whether the values by themselves show it. */
  isEvident?(raw: RawOutputs): boolean;
}

const changing = (names: readonly string[], change: (output: Batch) => Batch) => (raw: RawOutputs) =>
  new Map([...raw].map(([name, output]) => [name, names.includes(name) ? change(output) : output]));

/** A map has its channels where the model's input has. A table's are its shorter side. */
function channelsOf({ shape }: Batch, model: Model): { channels: number; places: number; first: boolean } {
  const lengths = longAxes(shape);
  const input = model.inputs[0]?.shape?.slice(1).map((length) => length ?? Number.POSITIVE_INFINITY);
  const sides = lengths.length === 3 && input?.length === 3 ? input : lengths;
  const first = itemAt(sides, 0) <= itemAt(sides, -1);
  const channels = itemAt(lengths, first ? 0 : -1);
  return { channels, places: lengths.reduce((a, b) => a * b) / channels, first };
}

/** The mean difference between values that lie so far apart. */
function roughness({ data, dtype }: Batch, step: number): number {
  const values = toNumbers(data, dtype);
  let total = 0;
  for (let i = step; i < values.length; i++) total += Math.abs(valueAt(values, i) - valueAt(values, i - step));
  return total / (values.length - step);
}

/** SNPE and QNN put the channels last, and RKNN first, whatever the model's own layout is. */
function otherLayout(names: readonly string[], example: RawOutputs, model: Model): Arrangement {
  const outputsIn = (raw: RawOutputs) => names.flatMap((name) => raw.get(name) ?? []);
  return {
    subject: 'layout',
    choice: `channels ${channelsOf(itemAt(outputsIn(example), 0), model).first ? 'last' : 'first'} in ${names.join(', ')}, unlike the model's own`,
    restore: changing(names, (output) => {
      const { channels, places, first } = channelsOf(output, model);
      const shape = first ? [places, channels] : [channels, places];
      return { ...output, data: transpose({ ...output, shape, axes: ['a', 'b'] }, ['b', 'a']).data };
    }),
    // Neighbouring places of one channel are more alike than two channels of one place.
    isEvident: (raw) =>
      outputsIn(raw).every((output) => {
        const { channels, first } = channelsOf(output, model);
        const [own, other] = (first ? [1, channels] : [channels, 1]).map((step) => roughness(output, step));
        return Number(other) < CLEARLY_SMOOTHER * Number(own);
      }),
  };
}

/** Toolchains turn int8 into uint8, and back, by moving the zero point 128 steps. */
const otherSign = (names: readonly string[], example: RawOutputs): Arrangement => ({
  subject: 'type',
  choice: `${example.get(itemAt(names, 0))?.dtype === 'int8' ? 'uint8' : 'int8'} in ${names.join(', ')}, unlike the model's own`,
  restore: changing(names, (output) => ({
    ...output,
    data: viewAs(
      output.dtype,
      Uint8Array.from(bytesOf(output.data), (byte) => byte ^ 0x80),
    ),
  })),
});

/** NaN where no sample can be judged. */
async function qualityOf(
  examples: readonly [Sample, RawOutputs][],
  model: Model,
  how: ScoringOptions,
): Promise<number> {
  const scoring = new Scoring({ ...how, model });
  const qualities: number[] = [];
  for (const [sample, raw] of examples) {
    const judgement = sample.truth && (await unlessFailed(scoring.add(sample, realOutputs(raw, model.outputs))));
    if (judgement?.quality !== undefined) qualities.push(judgement.quality);
  }
  return mean(qualities);
}

export interface OpenQuestions {
  /** The outputs whose files state no shape. */
  shapeless: readonly string[];
  /** The outputs whose type is only the model's word. */
  typeless: readonly string[];
}

/** Takes the model's own layout and type unless the labels, or failing them the values, clearly show another. */
export async function settleArrangement(
  examples: readonly [Sample, RawOutputs][],
  { shapeless, typeless }: OpenQuestions,
  model: Model,
  how: ScoringOptions,
): Promise<{ restore(raw: RawOutputs): RawOutputs; decisions: Decision[] }> {
  const [, first] = itemAt(examples, 0);
  const bytes = typeless.filter((name) => first.get(name)?.dtype.endsWith('int8'));
  const ofRank = (rank: number) => shapeless.filter((name) => longAxes(first.get(name)?.shape ?? []).length === rank);
  const layouts = [ofRank(3), ofRank(2)].filter((names) => names.length > 0);
  const candidates = [
    ...(bytes.length > 0 ? [otherSign(bytes, first)] : []),
    ...layouts.map((names) => otherLayout(names, first, model)),
  ];
  const qualityWith = (chosen: readonly Arrangement[]) =>
    qualityOf(
      examples.map(([sample, raw]) => [sample, restored(raw, chosen)]),
      model,
      how,
    );

  let best = { chosen: [] as Arrangement[], quality: candidates.length > 0 ? await qualityWith([]) : Number.NaN };
  const own = best.quality;
  let worst = own;
  for (const chosen of candidates.reduce(withAndWithout, [[]]).slice(1)) {
    const quality = await qualityWith(chosen);
    if (quality > (best.quality || 0) + CLEAR_GAIN) best = { chosen, quality };
    if (quality < worst) worst = quality;
  }
  const labelsTell = best.chosen.length > 0 || own > worst + CLEAR_GAIN;
  const isEvident = (each: Arrangement) =>
    sum(examples.map(([, raw]) => Number(each.isEvident?.(raw) ?? false))) * 2 > examples.length;
  const chosen = labelsTell ? best.chosen : candidates.filter(isEvident);
  const source = labelsTell ? 'it fits the labels clearly better' : 'only then are neighbouring values alike';
  return {
    restore: (raw) => restored(raw, chosen),
    decisions: chosen.map(({ subject, choice }) => ({ subject, choice, evidence: 'shown', source })),
  };
}

const restored = (raw: RawOutputs, chosen: readonly Arrangement[]) =>
  chosen.reduce((outputs, { restore }) => restore(outputs), raw);

const withAndWithout = (sets: Arrangement[][], next: Arrangement) => [...sets, ...sets.map((set) => [...set, next])];
