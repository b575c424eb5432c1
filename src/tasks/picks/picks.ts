import * as z from 'zod';
import { DataError } from '../../errors.js';
import { counted, some } from '../../wording.js';
import { csvRow, precisionAndRecall, short } from '../figures.js';
import { describeOutputs } from '../outputs.js';
import type { Judgement, Sample, Task } from '../task.js';
import { type Curves, curvesOf, holdsProbabilities, softmaxOf, windowLengthOf } from './curves.js';
import { peakFinder, triggerFinder } from './finders.js';
import { Tally } from './tally.js';
import { type Arrival, numberIn, type Pick, pairArrivals, Track } from './track.js';

const probability = z.number().min(0).max(1);
const settings = z.strictObject({
  classes: z
    .union([z.string(), z.array(z.string())])
    .optional()
    .describe("The model's classes in order, such as noise,P,S."),
  rule: z.enum(['peaks', 'trigger']).optional().describe('Local peaks, or the highest point while a trigger is on.'),
  threshold: probability.optional().describe('The height of a peak, or where the trigger switches on.'),
  distance: z.number().min(0).default(0.5).describe('The least time between two peaks of a phase, in seconds.'),
  off: probability.optional().describe('Where the trigger switches off.'),
  tolerance: z.number().min(0).default(0.1).describe('How far a right pick may be from its arrival, in seconds.'),
});

/** The classes that are no phase: noise, and EQTransformer's detection of a whole earthquake. */
const NO_PHASE = /^(n|noise|none|detect.*|-)$/i;

/** PhaseNet's defaults for a model that gives curves, and GPD's for one that classes a whole window. */
function rulesFor({ classes: count, length }: Curves, given: z.output<typeof settings>) {
  const whole = length === 1;
  const usual = { 1: ['P'], 2: ['P', 'S'], 3: whole ? ['P', 'S', 'noise'] : ['noise', 'P', 'S'] }[count];
  const classes = given.classes === undefined ? usual : [given.classes].flat();
  if (classes?.length !== count)
    throw new DataError(
      `the model gives ${counted(count, 'class', 'classes')}. Name each in order, as in --set picks.classes=noise,P,S.`,
    );
  const { rule = whole ? 'trigger' : 'peaks', threshold = whole ? 0.95 : 0.3, distance, tolerance } = given;
  if (rule === 'peaks') return { classes, rule, threshold, distance, tolerance };
  return { classes, rule, threshold, off: Math.min(given.off ?? (whole ? 0.1 : threshold / 2), threshold), tolerance };
}

/** One window's own picks, counted from its start. */
interface Prediction {
  picks: Pick[];
  /** The tolerance, in samples. */
  reach: number;
}

export const picks: Task<z.output<typeof settings>, () => Prediction> = {
  name: 'picks',
  settings,
  truths: ['events'],
  needs: 'a probability of each phase, for each sample of a window or for its centre',
  metrics: [
    'f1',
    ...['P', 'S'].flatMap((phase) => ['f1', 'precision', 'recall', 'mae'].map((key) => `${phase}.${key}`)),
  ],
  saves: 'file',
  joinsWindows: true,
  reads: (outputs, sample) =>
    curvesOf(outputs, sample) !== undefined && (sample.truth !== undefined || 'sampleRate' in sample.facts),
  likely(outputs, sample) {
    const curves = curvesOf(outputs, sample);
    return sample.truth !== undefined || (curves?.classes === 3 && curves.length > 1 && holdsProbabilities(curves));
  },
  start({ sample: first, outputs: firstOutputs, settings, sink }) {
    function read(sample: Sample, outputs: typeof firstOutputs): Curves {
      const curves = curvesOf(outputs, sample);
      if (!curves)
        throw new DataError(`the result for ${sample.name} is ${describeOutputs(outputs)}, unlike the first.`);
      return holdsProbabilities(curves) ? curves : softmaxOf(curves);
    }
    const rules = rulesFor(read(first, firstOutputs), settings);
    const phases = rules.classes.map((name, index) => ({ name, index })).filter(({ name }) => !NO_PHASE.test(name));
    const finderAt = (rate: number) =>
      rules.rule === 'peaks'
        ? peakFinder(rules.threshold, Math.ceil(rules.distance * rate - 1e-6))
        : triggerFinder(rules.threshold, rules.off);
    // The margin, under a microsecond, keeps a pick that is exactly at the tolerance from being lost to rounding.
    const reachOf = ({ rate }: Track) => (rules.tolerance + 5e-7) * rate;
    const tally = new Tally(phases.map(({ name }) => name));
    let current: Track | undefined;
    sink?.write(csvRow('source', 'station', 'phase', 'sample', 'time', 'probability'));

    function close(track: Track): void {
      const found = track.finish();
      tally.add(track, found, reachOf(track));
      for (const { name, position, probability } of sink ? found : []) {
        const { sample, time } = track.describe(position);
        sink?.write(csvRow(track.source, track.station, name, sample, time, short(probability)));
      }
    }

    function follow(sample: Sample, curves?: Curves): Track {
      if (!current?.continuesWith(sample)) {
        if (current) close(current);
        current = new Track(sample, phases, finderAt);
      }
      current.add(sample, windowLengthOf(sample) ?? 0, curves);
      return current;
    }

    /** A window is judged by itself, and only when asked. The metrics come from the joined windows. */
    function judge(sample: Sample, curves: Curves, track: Track): Judgement<() => Prediction> {
      const [start, length, reach] = [track.startOf(sample), windowLengthOf(sample) ?? 0, reachOf(track)];
      const end = length - (numberIn(sample, 'padded') ?? 0);
      const centre = curves.length === 1 ? Math.floor(length / 2) : undefined;
      const own = () =>
        phases.flatMap(({ name, index }) => {
          const finder = centre === undefined ? finderAt(track.rate) : triggerFinder(rules.threshold, 0);
          for (let time = 0; time < Math.min(curves.length, end); time++)
            finder.push(centre ?? time, curves.at(index, time));
          return finder.finish().map((peak) => ({ name, ...peak }));
        });
      const arrivals = (): Arrival[] =>
        track.arrivals
          .filter(({ position }) => position >= start && position < start + end)
          .map(({ name, position }) => ({ name, position: position - start }));
      const describe = () => some(own().map(({ name, position }) => `${name} at ${position}`)) || 'no pick';
      return {
        prediction: () => ({ picks: own(), reach }),
        get quality() {
          if (!sample.truth) return undefined;
          const found = own();
          const due = arrivals().filter(({ position }) => Math.abs(position - (centre ?? position)) <= reach);
          const right = pairArrivals(found, due, reach).length;
          return found.length + due.length === 0 ? 1 : precisionAndRecall(right, found.length, due.length).f1;
        },
        describe,
        draw: () => ({
          caption: describe(),
          marks: {
            predicted: own().map(({ name, position, probability }) => ({ name, sample: position, probability })),
            truth: arrivals().map(({ name, position }) => ({ name, sample: position })),
          },
        }),
      };
    }

    return {
      add(sample, outputs) {
        const curves = read(sample, outputs);
        return judge(sample, curves, follow(sample, curves));
      },
      miss: (sample) => void follow(sample),
      agreement(first, second) {
        const [a, b] = [first(), second()];
        const same = pairArrivals(a.picks, b.picks, a.reach).length;
        return { same, all: a.picks.length + b.picks.length - same };
      },
      finish() {
        if (current) close(current);
        const { summary, details, ...outcome } = tally.finish(first.truth !== undefined);
        const how =
          rules.rule === 'peaks'
            ? `peaks from ${rules.threshold}, ${rules.distance} s apart`
            : `a trigger on at ${rules.threshold} and off at ${rules.off}`;
        const right = first.truth ? `; a pick is right within ${rules.tolerance} s` : '';
        return {
          ...outcome,
          summary: [`Classes ${rules.classes.join(', ')}; ${how}${right}.`, ...summary],
          details: { ...details, settings: rules },
        };
      },
    };
  },
};
