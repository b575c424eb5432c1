import * as z from 'zod';
import type { Decision } from '../../decisions.js';
import { DataError } from '../../errors.js';
import { counted, some } from '../../wording.js';
import { classDecision, NO_BETTER_ORDER, realNames } from '../classes/matching.js';
import type { Shape } from '../drawing.js';
import { precisionAndRecall } from '../figures.js';
import { type Outputs, unlikeFirstError, valueAt } from '../outputs.js';
import { type Context, type Judgement, type Sample, shareMetric, type Task } from '../task.js';
import { type Curves, curvesOf, holdsProbabilities, isMostlyHigh, softmaxOf, windowLengthOf } from './curves.js';
import { PickFigures } from './figures.js';
import { peakFinder, triggerFinder } from './finders.js';
import { finishedPicksOf, PICKS_HEADER, pickRow, picksTable } from './table.js';
import { type Arrival, filledLengthOf, type Pick, pairArrivals, Track } from './track.js';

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

/** The model's classes in order: as stated, or else P before S, with the noise where the first window shows it. */
function classesOf(curves: Curves, given: string | string[] | undefined, { model }: Context, labelled: boolean) {
  const { classes: count, length } = curves;
  const own = model?.classes?.length === count ? realNames(model.classes) : undefined;
  const noiseIsLast = length === 1 || isMostlyHigh(curves, count - 1);
  const usual = { 1: ['P'], 2: ['P', 'S'], 3: noiseIsLast ? ['P', 'S', 'noise'] : ['noise', 'P', 'S'] }[count];
  const classes = given === undefined ? (own ?? usual) : [given].flat();
  if (classes?.length !== count)
    throw new DataError(
      `the model gives ${counted(count, 'class', 'classes')}. Name each in order, as in --set picks.classes=noise,P,S.`,
    );
  const decided = (evidence: Decision['evidence'], source: string) => ({
    classes,
    decision: classDecision(classes.join(', '), evidence, source),
  });
  if (given !== undefined) return decided('stated', 'the setting picks.classes');
  if (own) return decided('stated', "the model's own list");
  return labelled
    ? decided('shown', NO_BETTER_ORDER)
    : decided('assumed', 'the usual order; --set picks.classes states it');
}

/** A table of picks does not say which phases its picker looked for and never found. */
function phasesOfTable(found: readonly string[], given: string | string[] | undefined) {
  const classes = [...new Set([given ?? ['P', 'S'], found].flat())];
  const source = given ? 'the setting picks.classes' : 'P, S and those in the table; --set picks.classes states others';
  return { classes, decision: classDecision(classes.join(', '), 'stated', source) };
}

/** PhaseNet's defaults for a model that gives curves, and GPD's for one that classes a whole window. */
function rulesFor(curves: Curves | undefined, classes: readonly string[], given: z.output<typeof settings>) {
  const whole = curves?.length === 1;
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

const moments = (list: readonly Arrival[], side: Shape['side']) =>
  list.map(({ name, position }): Shape => ({ kind: 'moment', side, label: name, sample: position }));

export const picks: Task<z.output<typeof settings>, () => Prediction> = {
  name: 'picks',
  settings,
  truths: ['events'],
  needs: 'a probability of each phase, for each sample of a window or for its centre',
  metrics: [
    shareMetric('f1', 'F1'),
    shareMetric('precision'),
    shareMetric('recall'),
    { name: 'mae', title: 'MAE', format: 'number', better: 'lower' },
  ],
  classMetrics: [shareMetric('recall'), shareMetric('precision')],
  saves: 'file',
  finished: { table: picksTable },
  joinsWindows: true,
  keepsNoTensors: true,
  reads: (outputs, sample) =>
    (finishedPicksOf(outputs) ?? curvesOf(outputs, sample)) !== undefined &&
    (sample.truth !== undefined || 'sampleRate' in sample.facts),
  likely(outputs, sample) {
    const curves = curvesOf(outputs, sample);
    return sample.truth !== undefined || (curves?.classes === 3 && curves.length > 1 && holdsProbabilities(curves));
  },
  start({ sample: first, outputs: firstOutputs, settings, sink, ...context }) {
    function read(sample: Sample, outputs: Outputs): Curves {
      const curves = curvesOf(outputs, sample);
      if (!curves) throw unlikeFirstError(sample.name, outputs);
      return holdsProbabilities(curves) ? curves : softmaxOf(curves);
    }
    const table = finishedPicksOf(firstOutputs);
    const firstCurves = table ? undefined : read(first, firstOutputs);
    const { classes, decision } = firstCurves
      ? classesOf(firstCurves, settings.classes, context, first.truth !== undefined)
      : phasesOfTable(table?.phases ?? [], settings.classes);
    const rules = rulesFor(firstCurves, classes, settings);
    const phases = rules.classes.map((name, index) => ({ name, index })).filter(({ name }) => !NO_PHASE.test(name));
    const hasNoise = phases.length < classes.length && firstCurves && firstCurves.length > 1;
    const steady = hasNoise && phases.find(({ index }) => isMostlyHigh(firstCurves, index));
    const finderAt = (rate: number) =>
      rules.rule === 'peaks'
        ? peakFinder(rules.threshold, Math.ceil(rules.distance * rate - 1e-6))
        : triggerFinder(rules.threshold, rules.off);
    // The margin, under a microsecond, keeps a pick that is exactly at the tolerance from being lost to rounding.
    const reachOf = ({ rate }: Track) => (rules.tolerance + 5e-7) * rate;
    const figures = new PickFigures(
      phases.map(({ name }) => name),
      decision.evidence === 'stated',
    );
    let current: Track | undefined;
    sink?.write(PICKS_HEADER);

    function close(track: Track): void {
      const found = track.finish();
      figures.add(track, found, reachOf(track));
      for (const pick of found) sink?.write(pickRow(track, pick));
    }

    function follow(sample: Sample, curves?: Curves): Track {
      if (!current?.continuesWith(sample)) {
        if (current) close(current);
        current = new Track(sample, phases, finderAt);
      }
      current.add(sample, windowLengthOf(sample) ?? 0, curves);
      return current;
    }

    /** One window's picks, counted from its start. `centre` is where they lie if the model classes whole windows. */
    const picksIn = (sample: Sample, curves: Curves, { rate }: Track, centre: number | undefined): Pick[] =>
      phases.flatMap(({ name, index }) => {
        const finder = centre === undefined ? finderAt(rate) : triggerFinder(rules.threshold, 0);
        const end = Math.min(curves.length, filledLengthOf(sample));
        const curve = curves.of(index);
        for (let time = 0; time < end; time++) finder.push(centre ?? time, valueAt(curve, time));
        return finder.finish().map((peak) => ({ name, ...peak }));
      });

    /** A window is judged by itself, and only when asked. The metrics come from the joined windows. */
    function judge(sample: Sample, track: Track, own: () => Pick[], centre?: number): Judgement<() => Prediction> {
      const start = track.startOf(sample);
      const reach = reachOf(track);
      const end = filledLengthOf(sample);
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
          legend: 'Picks are solid and true arrivals dashed.',
          panels: [[...moments(arrivals(), 'truth'), ...moments(own(), 'predicted')]],
        }),
      };
    }

    return {
      add(sample, outputs) {
        const given = finishedPicksOf(outputs)?.picks;
        if (given) {
          const track = follow(sample);
          track.addPicks(given);
          return judge(sample, track, () =>
            given.map((pick) => ({ ...pick, position: pick.position - track.startOf(sample) })),
          );
        }
        const curves = read(sample, outputs);
        const track = follow(sample, curves);
        const centre = curves.length === 1 ? Math.floor((windowLengthOf(sample) ?? 0) / 2) : undefined;
        return judge(sample, track, () => picksIn(sample, curves, track, centre), centre);
      },
      miss: (sample) => void follow(sample),
      agreement(first, second) {
        const a = first();
        const b = second();
        const same = pairArrivals(a.picks, b.picks, a.reach).length;
        return { same, all: a.picks.length + b.picks.length - same };
      },
      finish() {
        if (current) close(current);
        current = undefined;
        const { summary, details, ...outcome } = figures.finish(first.truth !== undefined);
        const how =
          rules.rule === 'peaks'
            ? `Peaks from ${rules.threshold}, ${rules.distance} s apart`
            : `A trigger on at ${rules.threshold} and off at ${rules.off}`;
        const right = first.truth ? `; a pick is right within ${rules.tolerance} s` : '';
        return {
          ...outcome,
          decisions: [decision],
          refusal: steady
            ? `the class that is read as ${steady.name} is likely for most of ${first.name}, as only noise is. State the order of the classes, as in --set picks.classes=P,S,noise.`
            : outcome.refusal,
          summary: [`${table ? 'Picks from a table' : how}${right}.`, ...summary],
          details: { ...details, settings: table ? { classes, tolerance: rules.tolerance } : rules },
        };
      },
    };
  },
};
