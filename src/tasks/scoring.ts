// Chooses a task at the first sample, and then feeds it one sample at a time.
import type { Decision } from '../decisions.js';
import { DataError } from '../errors.js';
import { validationNumber } from '../labels/imagenet.js';
import { kindOfTruth, taskWanting } from '../labels/wanted.js';
import { some } from '../wording.js';
import { parseFinishedName } from './finished.js';
import { tasks } from './index.js';
import { describeOutputs, type Output, type Outputs } from './outputs.js';
import { type Settings, taskNamed } from './settings.js';
import type {
  Context,
  Judgement,
  Metric,
  PredictionSink,
  Sample,
  Scorer,
  ShownReading,
  SplitAdd,
  Start,
  Task,
  TaskOutcome,
  TaskReading,
} from './task.js';

export interface ScoringOptions extends Context {
  /** By default the labels and the outputs tell. */
  task?: string;
  /** From `readSettings`. A task that has some is tried first. */
  settings?: Settings;
  /** Called once the task is known, since that decides between a file and a folder. */
  savePredictions?(form: Task['saves']): PredictionSink;
}

export interface Score extends TaskOutcome {
  /** Null where no task reads the model's outputs. */
  task: string | null;
  /** Where no task reads them: the first sample's outputs, without the batch axis. */
  outputs?: Pick<Output, 'name' | 'shape'>[];
  /** The key in `metrics` that sums up the result, and which way it is better. */
  headline?: string;
  better?: Metric['better'];
  decisions: Decision[];
  /** The settings that record the reading which the labels chose, as a pipeline's `scoring` takes them. */
  scoring?: Settings;
}

/** Plain data from which another thread can start the same scorer. */
export interface DecoderSetup {
  options: ScoringOptions;
  shown?: ShownReading;
  sample: Sample;
  outputs: Outputs;
}

export interface Decoder extends Pick<SplitAdd, 'decode'> {
  setup: DecoderSetup;
}

/** The user knows what they stated with an option. */
export const decisionLines = (decisions: readonly Decision[]) =>
  decisions
    .filter(({ source }) => !source.startsWith('--'))
    .map(
      ({ subject, choice, source }) => `${subject.charAt(0).toUpperCase()}${subject.slice(1)}: ${choice} (${source}).`,
    );

/** Says which readings the labels could not tell from the one that was taken. */
const tieLines = (shown: ShownReading | undefined): string[] =>
  shown?.ties.length
    ? [
        `For the ${shown.reading.subject}, ${some(
          shown.ties.map(({ words }) => `"${words}"`),
          2,
        )} did about as well, so the likeliest choice was taken.`,
      ]
    : [];

const WITHOUT_LABELS = 'With --labels none, the outputs can still be saved and compared.';

function chooseTask(
  sample: Sample,
  outputs: Outputs,
  options: ScoringOptions,
  settingsOf: (task: Task) => unknown,
): Task | undefined {
  const { truth } = sample;
  const takesTruth = (task: Task) => !truth || task.truths.includes(truth.kind);
  const reads = (task: Task) => task.reads(outputs, sample, options, settingsOf(task));
  const gives = `the model gives ${describeOutputs(outputs) || 'no numbers'}`;
  if (options.task !== undefined) {
    const task = taskNamed(options.task, '--task');
    if (truth && !takesTruth(task))
      throw new DataError(`the labels are ${kindOfTruth(truth).words}, which do not suit --task ${task.name}.`);
    if (!reads(task)) throw new DataError(`--task ${task.name} needs ${task.needs}, and ${gives}.`);
    return task;
  }
  const owner = tasks.find(({ name }) => name === parseFinishedName(outputs[0]?.name ?? '')?.task);
  const readers = (owner ? [owner] : tasks).filter((task) => takesTruth(task) && reads(task));
  // A hint does not outweigh the labels: a pipeline for picks can also feed a classifier.
  const hintable = readers.filter(({ truths }) => !truth || truths[0] === truth.kind);
  const task =
    (owner && readers[0]) ??
    hintable.find(({ name }) => options.settings?.[name]) ??
    hintable.find(({ name }) => name === options.model?.task) ??
    readers.find((each) => each.likely?.(outputs, sample, options) ?? true);
  const fuller = readers.find((each) => task && each.basedOn === task.name && each.likely?.(outputs, sample, options));
  if (fuller) return fuller;
  // ImageNet's validation pictures bring their labels unasked, whatever the model is for.
  if (task || !truth || (truth.kind === 'class' && validationNumber(sample.name))) return task;
  const possible = readers.filter(({ truths }) => truths[0] === truth.kind).map(({ name }) => `--task ${name}`);
  if (possible.length > 0)
    throw new DataError([
      `the labels are ${kindOfTruth(truth).words}, and ${gives}, which leaves the task open. Give ${possible.join(' or ')}.`,
      WITHOUT_LABELS,
    ]);
  const wanted = tasks.find(({ name }) => name === taskWanting(truth.kind));
  const stated = tasks.find((each) => each.name === options.model?.task && reads(each));
  throw new DataError([
    `the labels are ${kindOfTruth(truth).words}, which need ${wanted?.needs}, and ${gives}.`,
    stated ? `The model is for ${stated.name}. If the labels are too, give --task ${stated.name}.` : '',
    WITHOUT_LABELS,
  ]);
}

export class Scoring {
  readonly #options: ScoringOptions;
  #chosen?: { task?: Task; scorer?: Scorer<unknown>; sample: Sample; outputs: Outputs };
  /** What `readings` has settled, which a fresh scoring starts from. */
  #known: { task?: Task; loaded?: Map<Task, unknown>; shown?: ShownReading } = {};

  constructor(options: ScoringOptions = {}) {
    if (options.task !== undefined) taskNamed(options.task, '--task');
    this.#options = options;
  }

  /** The task's name, once a sample has shown it. */
  get task(): string | undefined {
    return this.#chosen?.task?.name;
  }

  get keepsNoTensors(): boolean {
    return this.#chosen?.task?.keepsNoTensors ?? false;
  }

  readonly #settingsOf = (task: Task): unknown =>
    this.#known.loaded?.get(task) ??
    task.settings.parse({ ...this.#options.settings?.[task.basedOn ?? ''], ...this.#options.settings?.[task.name] });

  #startOf(task: Task, sample: Sample, outputs: Outputs): Start<unknown> {
    return { ...this.#options, sample, outputs, settings: this.#settingsOf(task), shown: this.#known.shown };
  }

  /** Loads what the settings name, and gives the readings that the labels must choose among. It comes before the first sample. */
  async readings(sample: Sample, outputs: Outputs): Promise<TaskReading[]> {
    const loaded = new Map<Task, unknown>();
    for (const task of tasks) loaded.set(task, await task.load?.(this.#settingsOf(task)));
    this.#known = { loaded };
    const task = chooseTask(sample, outputs, this.#options, this.#settingsOf);
    this.#known = { loaded, task };
    return (sample.truth && task?.readings?.(this.#startOf(task, sample, outputs))) ?? [];
  }

  take(shown: ShownReading): void {
    this.#known = { ...this.#known, shown };
  }

  /** Takes over the reading that another scoring has settled. It comes before the first sample. */
  readAs(other: Scoring): void {
    this.#known = other.#known;
  }

  /** A scoring of the same outputs that has seen no sample, and saves nothing. */
  afresh(shown = this.#known.shown): Scoring {
    const fresh = new Scoring({ ...this.#options, savePredictions: undefined });
    fresh.#known = { ...this.#known, shown };
    return fresh;
  }

  /** For outputs that were saved. It chooses the task at once, so that the first sample may be a `miss`. */
  readAhead(all: () => Iterable<[Sample, Outputs]>): void {
    const [first] = all();
    if (first) this.#start(...first, all);
  }

  #start(sample: Sample, outputs: Outputs, ahead?: Start<unknown>['ahead']): void {
    if (this.#chosen) return;
    const { savePredictions } = this.#options;
    const task = this.#known.task ?? chooseTask(sample, outputs, this.#options, this.#settingsOf);
    if (!task && savePredictions) {
      throw new DataError(
        `there are no predictions to save, since no task reads ${describeOutputs(outputs)}. --save-results keeps the outputs as they are.`,
      );
    }
    const scorer = task?.start({
      ...this.#startOf(task, sample, outputs),
      ahead,
      sink: savePredictions?.(task.saves),
    });
    this.#chosen = { task, scorer, sample, outputs };
  }

  /** Undefined where no task reads the outputs. The windows of a recording must come in order. */
  async add(sample: Sample, outputs: Outputs): Promise<Judgement | undefined> {
    this.#start(sample, outputs);
    return this.#chosen?.scorer?.add(sample, outputs);
  }

  /** Known after the first sample. Absent where the task does not split its work, or predictions are saved. */
  get decoder(): Decoder | undefined {
    if (!this.#chosen?.scorer?.splitAdd || this.#options.savePredictions) return undefined;
    const { sample, outputs } = this.#chosen;
    const first = { sample: { ...sample, readInput: undefined }, outputs };
    return {
      decode: this.#chosen.scorer.splitAdd.decode,
      setup: { options: this.#options, shown: this.#known.shown, ...first },
    };
  }

  static async decoderFrom({ options, shown, sample, outputs }: DecoderSetup): Promise<SplitAdd['decode'] | undefined> {
    const scoring = new Scoring(options).afresh(shown);
    await scoring.add(sample, outputs);
    return scoring.decoder?.decode;
  }

  /** Takes the place of `add`, for what a decoder has given. */
  addDecoded(sample: Sample, decoded: unknown): void {
    this.#chosen?.scorer?.splitAdd?.addDecoded(sample, decoded);
  }

  async miss(sample: Sample): Promise<void> {
    await this.#chosen?.scorer?.miss(sample);
  }

  /** Counts the decisions in two judgements of one sample, and how many of them are the same. */
  agreement(a: Judgement, b: Judgement): { same: number; all: number } {
    return this.#chosen?.scorer?.agreement(a.prediction, b.prediction) ?? { same: 0, all: 0 };
  }

  finish(): Score {
    const { task, scorer, sample, outputs = [] } = this.#chosen ?? {};
    if (!task || !scorer) {
      const warnings = sample?.truth ? ['the model gives no vector of class scores, so there is no accuracy.'] : [];
      return {
        task: null,
        outputs: outputs.map(({ name, shape }) => ({ name, shape })),
        metrics: {},
        atChance: false,
        summary: [`No task reads the outputs: ${describeOutputs(outputs) || 'none holds numbers'}.`],
        warnings,
        decisions: [],
        details: {},
      };
    }
    const { decisions = [], summary, ...outcome } = scorer.finish();
    const headline = task.metrics.find(({ name }) => name in outcome.metrics);
    return {
      task: task.name,
      headline: headline?.name,
      better: headline?.better,
      ...outcome,
      ...(this.#known.shown && { scoring: { [task.name]: this.#known.shown.reading.settings } }),
      decisions,
      summary: [...decisionLines(decisions), ...tieLines(this.#known.shown), ...summary],
    };
  }
}
