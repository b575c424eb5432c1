// Runs recipes on the same samples, a few at a time, and stops as soon as the answer is clear or is clearly a tie.

import { type Gain, gainOver } from '../evaluate/comparison.js';
import { cheapest, itemAt, sum, zip } from '../lists.js';

/** The recipes are compared after every so many samples. */
const STEP = 4;
/**
 * The risk of leaving a recipe for one that is no better. That for the usual recipe is shared among its rivals.
 * Looking again and again gives luck many chances, so it is lower while more samples are to come.
 */
const RISK = { meanwhile: 0.001, atLast: 0.015 };
/** A gain that must not be missed, as a share of the best recipe's merit, and the odds against missing it. */
const LARGE = { gain: 0.2, odds: 60 };
/** A gain that is looked for only while the budget lasts. A smaller one is a tie. */
const MATTERS = 0.06;
/** A rival that is this far ahead when the samples run out, though not clearly, leaves the question open. */
const TOO_CLOSE = { gain: 0.3, luck: 0.02 };
/** In standard errors. Luck gets so far once in 200 times on four samples, and once in 3,000 on eight. */
const STEADY = 6;
/** A figure that is higher by this share, on at least so many samples, decides among recipes that merits leave tied. */
const DECISIVE = { gain: 0.2, samples: 24 };

export interface Runner {
  /** How well it did on each sample so far. A share from 0 to 1, or minus an error. */
  readonly merits: readonly number[];
  /** Goes on until it has so many merits, or has no more samples. */
  advanceTo(count: number): Promise<void>;
  /** A figure over all its samples that says more than their merits, as mAP does. Higher is better. */
  figure?(): number | undefined;
}

export interface Rules {
  /** The most samples that a recipe is run on. */
  most: number;
  /** After about so many runs in all, only a large gain is looked for. */
  budget: number;
  /** The usual recipe stays unless another gains this much. Where the merits are errors, it is a share of the least. */
  margin?: number;
  /** Gives up only on recipes that are clearly beaten, to rank all the others. */
  ranks?: boolean;
}

export interface Finish<Each> {
  winner: Each;
  /** The others, the best first, each with its gain over the winner. */
  others: { runner: Each; gain: Gain; isBeaten: boolean; isTied: boolean }[];
  /** A rival that may well be better, where the samples were too few to show it. */
  unsettledBy?: Each;
}

const average = (merits: readonly number[]) => sum(merits) / Math.max(merits.length, 1);

const meritCount = (runners: readonly Runner[]) => sum(runners.map(({ merits }) => merits.length));

/** What gains are measured against: the best merit, which for shares is not let fall to nothing. */
function unitOf(runners: readonly Runner[]): number {
  const best = Math.max(...runners.map(({ merits }) => average(merits)));
  return best < 0 ? -best : Math.max(best, 0.25);
}

/**
 * Whether each error is smaller by much the same factor: Student's test on the logarithms of their ratios. Counting wins
 * alone could not tell recipes apart on the five or eight pictures that a restoration's test set has.
 */
function isSteadilyCloser(merits: readonly number[], others: readonly number[]): boolean {
  const pairs = zip(merits.slice(0, others.length), others);
  if (pairs.length < STEP || !pairs.every(([merit, other]) => other < merit && merit < 0)) return false;
  const ratios = pairs.map(([merit, other]) => Math.log(other / merit));
  const mean = average(ratios);
  const variance = sum(ratios.map((ratio) => (ratio - mean) ** 2)) / (ratios.length - 1);
  return mean > MATTERS && mean > STEADY * Math.sqrt(variance / ratios.length);
}

/** A weak detector finds little in any one picture, so its recipes differ in their figures long before their merits. */
function winnerOf<Each extends Runner>(alive: readonly Each[]): Each {
  const likeliest = itemAt(alive, 0);
  if (alive.length === 1 || likeliest.merits.length < DECISIVE.samples) return likeliest;
  const figures = alive.map((runner) => runner.figure?.() ?? 0);
  const highest = Math.max(...figures);
  return alive.find((_, i) => itemAt(figures, i) * (1 + DECISIVE.gain) >= highest) ?? likeliest;
}

/** `runners` are in order of likelihood. The winner is the likeliest that no other clearly beats. */
export async function race<Each extends Runner>(runners: readonly Each[], rules: Rules): Promise<Finish<Each>> {
  const { most, budget, margin = 0, ranks = false } = rules;
  const usual = itemAt(runners, 0);
  let alive = [...runners];
  let unit = 1;
  let spent = 0;
  const gain = (runner: Each, other: Each) => gainOver(runner.merits, other.merits, unit);
  const marginOf = (runner: Each) => (runner === usual ? margin * (average(usual.merits) < 0 ? unit : 1) : 0);

  function beats(runner: Each, other: Each, isLast: boolean): boolean {
    const found = gain(runner, other);
    if (found.mean > marginOf(other) && isSteadilyCloser(runner.merits, other.merits)) return true;
    if (other !== alive[0]) return found.mean > 0 && found.luck < RISK.meanwhile;
    const needed = marginOf(other);
    const isPlain = !needed || found.mean - (isLast ? 1.645 : 2.5) * found.error > needed / 2;
    return found.mean > needed && isPlain && found.luck < RISK[isLast ? 'atLast' : 'meanwhile'] / (runners.length - 1);
  }
  /** Wald's sequential test of a large gain against none, or against half of the margin. */
  function isHopeless(runner: Each, likeliest: Each): boolean {
    const { mean, error } = gain(runner, likeliest);
    const large = LARGE.gain * unit;
    const none = marginOf(likeliest) / 2;
    // A large gain would come with at least this much variance, whatever the first samples show.
    const variance = Math.max(error ** 2, (large * unit) / runner.merits.length);
    if (mean >= none + large / 2 - (Math.log(LARGE.odds) * variance) / large) return false;
    return margin > 0 || spent >= budget || mean + 1.645 * error < MATTERS * unit;
  }

  for (let count = 1; count <= most && alive.length > 1; count++) {
    const before = meritCount(alive);
    // Together, so that the model runs on all threads.
    await Promise.all(alive.map((runner) => runner.advanceTo(count)));
    spent += meritCount(alive) - before;
    const isLast = count === most || alive.filter(({ merits }) => merits.length >= count).length < 2;
    if (count % STEP !== 0 && !isLast) continue;
    unit = unitOf(alive);
    const leader = cheapest(alive, ({ merits }) => -average(merits)).item;
    alive = alive.filter((runner) => runner === leader || !beats(leader, runner, isLast));
    if (isLast) break;
    if (!ranks) alive = alive.filter((runner, i, all) => i === 0 || !isHopeless(runner, itemAt(all, 0)));
  }

  const winner = margin ? itemAt(alive, 0) : winnerOf(alive);
  const others = runners
    .filter((runner) => runner !== winner)
    .map((runner) => {
      const found = gain(runner, winner);
      const isBeaten = gain(winner, runner).luck < 0.025;
      const isLevel = Math.abs(found.mean) < MATTERS * unit || (found.mean > 0 && !margin);
      return { runner, gain: found, isBeaten, isTied: !isBeaten && isLevel };
    })
    .sort((a, b) => b.gain.mean - a.gain.mean);
  const ahead = others.find(({ gain }) => gain.mean >= TOO_CLOSE.gain * unit && gain.luck < TOO_CLOSE.luck);
  return { winner, others, unsettledBy: ahead?.runner };
}
