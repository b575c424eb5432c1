// Finds how a model wants its pictures, by running it on labelled ones. Each picture is decoded once, and then given to
// every variant that is still in the race. Values and geometry are chosen separately.
import { setImmediate } from 'node:timers/promises';
import { DataError, TensorprepError } from '../../errors.js';
import { itemAt } from '../../lists.js';
import type { Source } from '../../sources/source.js';
import { Scoring, type ScoringOptions } from '../../tasks/scoring.js';
import type { Tensor } from '../../tensor/tensor.js';
import { type Answer, answererOf, decoderOf, type Judging, planVariants } from './judge.js';
import {
  beats,
  type Entrant,
  lead,
  type Ranked,
  ranked,
  rankingOf,
  survivors,
  UnscoredError,
  withWinnerFirst,
} from './race.js';
import { LIKELIHOOD, type Variant } from './variants.js';

/** Geometries are compared once this many pictures have shown values with which the model works. */
const GEOMETRY_FROM = 10;
/** After this many pictures, another geometry must be ahead of the usual one to stay in the race. */
const PROMISING_AT = 32;

export interface PictureSearch extends Judging {
  sources: readonly Source[];
  values: readonly Variant[];
  /** The usual one first. It stays unless another clearly beats it. */
  geometries: readonly Variant[];
  scoring: ScoringOptions;
  /** Ends the search after this many pictures if nothing is left to decide. */
  enough?: number;
  signal?: AbortSignal;
  onProgress?(done: number, total: number): void;
}

export interface Found {
  samples: number;
  /** The winner comes first in each. */
  values: Ranked[];
  geometry: Ranked[];
  winners: [values: Variant, geometry: Variant];
  atChance: boolean;
}

interface Runner extends Entrant {
  scoring: Scoring;
}

function unscored(error: unknown): never {
  throw error instanceof TensorprepError ? new UnscoredError(error) : error;
}

export async function searchPictures(search: PictureSearch): Promise<Found> {
  const { sources, enough = sources.length } = search;
  const enter = (variant: Variant): Runner => ({ variant, qualities: new Map(), scoring: new Scoring(search.scoring) });
  const values = search.values.map(enter);
  const geometries = search.geometries.map((variant, i) =>
    enter({ ...variant, likelihood: i === 0 ? LIKELIHOOD.stated : 0 }),
  );
  const usual = itemAt(geometries, 0);
  const answerers = new Map<string, Answer>();

  async function ask(variants: Variant[], source: Source, picture: Tensor): ReturnType<Answer> {
    const key = variants.map(({ description }) => description).join();
    const answer = answerers.get(key) ?? (await answererOf(variants, search));
    answerers.set(key, answer);
    return answer(source, picture);
  }
  async function record({ scoring, qualities }: Runner, position: number, answer: Awaited<ReturnType<Answer>>) {
    const quality = await scoring.add(...answer).then((judgement) => judgement?.quality, unscored);
    if (quality === undefined) throw new UnscoredError();
    qualities.set(position, quality);
  }

  const decode = await decoderOf(await planVariants([itemAt(values, 0).variant, usual.variant], search));
  const geometryFrom = Math.min(GEOMETRY_FROM, sources.length >> 2);
  let alive = values;
  let rivals = geometries.slice(1);
  let samples = 0;
  for (const [position, source] of sources.entries()) {
    // Some runtimes never leave the thread, and Ctrl-C is delivered only between turns of the event loop.
    await setImmediate();
    search.signal?.throwIfAborted();
    if (samples >= enough && alive.length + rivals.length === 1) break;
    const picture = await decode(source);
    if (!picture) continue;
    // The leader may change later. Each picture's comparison is fair all the same, since all have the same values on it.
    const leader = samples >= geometryFrom ? ranked(alive)[0] : undefined;
    for (const runner of alive) {
      const answer = await ask([runner.variant, usual.variant], source, picture);
      await record(runner, position, answer);
      if (runner !== leader) continue;
      await record(usual, position, answer);
      for (const rival of rivals)
        await record(rival, position, await ask([runner.variant, rival.variant], source, picture));
    }
    alive = survivors(alive);
    const isPromising = (rival: Runner) => lead(rival, usual) >= Math.floor(rival.qualities.size / PROMISING_AT) / 4;
    rivals = rivals.filter((rival) =>
      rival.qualities.size < PROMISING_AT ? !beats(usual, rival) : isPromising(rival),
    );
    samples++;
    search.onProgress?.(position + 1, sources.length);
  }
  if (samples === 0) throw new DataError(`none of the pictures can be decoded, ${sources[0]?.name} among them.`);

  const standings = (runners: Runner[]) =>
    withWinnerFirst(runners).map((runner) => ({ ...runner, score: runner.scoring.finish() }));
  const [byValues, byGeometry] = [standings(values), standings(geometries)];
  const winner = itemAt(byValues, 0);
  return {
    samples,
    values: rankingOf(byValues),
    geometry: rankingOf(byGeometry),
    winners: [winner.variant, itemAt(byGeometry, 0).variant],
    atChance: winner.score.atChance,
  };
}
