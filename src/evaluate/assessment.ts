// What verify and score share: scoring one source of outputs beside its baselines, the goals, and saving predictions.
import { DataError } from '../errors.js';
import { itemAt } from '../lists.js';
import { type Destination, PredictionsWriter } from '../results/saving.js';
import type { NamedSource, OutputSource } from '../results/source.js';
import { said } from '../tasks/figures.js';
import { decisionLines, type Score, Scoring } from '../tasks/scoring.js';
import { isSettingOf, readSettings, type Settings } from '../tasks/settings.js';
import type { Context, Details } from '../tasks/task.js';
import { type Against, Agreement } from './agreement.js';
import { type Evaluated, evaluate, type ScoredSource } from './evaluate.js';
import type { Evaluation } from './evaluation.js';
import { type Accountable, checkGoals, missedGoals } from './goals.js';
import { lossBetween } from './loss.js';
import { type ModelRow, ModelTable, soleAgainst, warningsOf } from './models.js';

export interface Assessed extends Details, Omit<Score, 'details' | 'refusal' | 'luck'> {
  samples: number;
  /** Where there is just one --against. */
  against?: Against;
  /** With --against: the model itself, and then each of the others. */
  models?: ModelRow[];
  /** The samples about which a device and the host decide differently. */
  disagreements?: { name: string; device: string; host: string }[];
  /** Why it failed, such as NaN, a constant output or a missed threshold. Empty where it passed. */
  problems: string[];
}

interface OtherPrecision {
  source: OutputSource;
  isQuantized: boolean;
  /** Its name among the dataset's outputs, and that of the one that `main` runs. */
  output: string;
  mainOutput: string;
}

export interface Assessing extends Destination {
  labelled: boolean;
  context: Context;
  /** The settings that the dataset's pipeline states. */
  stated?: Settings;
  main: OutputSource;
  /** What the user calls `main`, such as its path. */
  name: string;
  /** The dataset's float or quantised form of the same samples. It must meet the goals too. */
  otherPrecision?: OtherPrecision;
  against: readonly NamedSource[];
  /** `main` is a device's, so each sample on which `against` decides otherwise is listed. */
  listsDisagreements?: boolean;
  onSample?(own: Evaluated): void;
  /** `onSample` reads a sample's outputs. */
  readsOutputs?: boolean;
  /** `onSample` keeps a sample's outputs or its judgement after its turn. */
  keepsSamples?: boolean;
}

/** The model is held to the goals for metrics, and each but the reference to those that compare. */
const accountableModels = (rows: readonly ModelRow[]): Accountable[] =>
  rows.map((row, i) => ({
    name: row.model,
    metrics: i === 0 ? row.metrics : undefined,
    comparison: row.isReference ? undefined : row,
  }));

/** Both outputs are held to the goals for metrics, and the quantised one to those that compare. */
function accountableOutputs({ isQuantized, output, mainOutput }: OtherPrecision, score: Score, other: Against) {
  const ours = { name: `the output "${mainOutput}"`, metrics: score.metrics };
  const theirs = { name: `the output "${output}"`, metrics: other.metrics };
  const float = isQuantized ? ours : theirs;
  const quantized = isQuantized ? theirs : ours;
  const comparison = { agreement: other.agreement, loss: lossBetween(float.metrics, quantized.metrics, score) };
  return [float, { ...quantized, comparison }];
}

export async function assess(
  { task, set, labelOffset, goals, savePredictions }: Evaluation,
  assessing: Assessing,
): Promise<Assessed & { otherPrecision?: Against }> {
  const { name, main, against, labelled } = assessing;
  checkGoals(goals, { labelled, compares: against.length > 0 || assessing.otherPrecision !== undefined });
  const options = { ...assessing.context, task, labelOffset, settings: readSettings(set, assessing.stated) };
  const predictions = savePredictions ? new PredictionsWriter(savePredictions, assessing) : undefined;
  const scoring = new Scoring({ ...options, model: main.model, savePredictions: predictions?.open });

  const scored = <Given extends { source: OutputSource }>(given: Given) => ({
    ...given,
    scoring: new Scoring({ ...options, model: given.source.model }),
  });
  const own = { name, source: main, scoring };
  const table = against.length > 0 ? new ModelTable([own, ...against.map(scored)]) : undefined;
  const entries: readonly (typeof own & ScoredSource)[] = table?.entries ?? [own];
  const other = assessing.otherPrecision && scored(assessing.otherPrecision);
  const otherAgreement = other && new Agreement(scoring, other.scoring, [other.mainOutput, other.output]);

  const isOnlyScored = !(table || other || assessing.readsOutputs || assessing.keepsSamples);

  try {
    let samples = 0;
    const disagreements: Assessed['disagreements'] = table && assessing.listsDisagreements ? [] : undefined;
    for await (const round of evaluate(other ? [...entries, other] : entries)) {
      const first = itemAt(round, 0);
      otherAgreement?.add(first, itemAt(round, -1));
      const disputed = (await table?.add(round))?.judgement;
      if (first.judgement && disputed)
        disagreements?.push({ name: first.sample.name, device: first.judgement.describe(), host: disputed.describe() });
      assessing.onSample?.(first);
      const decoder = samples === 0 && isOnlyScored && scoring.decoder;
      if (decoder) main.decodeWith?.(decoder);
      if (samples++ > 0 && !table && !assessing.keepsSamples && scoring.keepsNoTensors) first.free?.();
    }
    const scores = entries.map((entry, i) => {
      const finished = entry.scoring.finish();
      // A conversion is read as its original is, so that one's results decide whether the reading is right.
      if (!finished.refusal || entry.readsAs) return finished;
      throw new DataError(i === 0 ? finished.refusal : `--against ${entry.name}: ${finished.refusal}`);
    });
    const { details, warnings, refusal: _refusal, luck: _luck, ...score } = itemAt(scores, 0);
    const models = await table?.finish(scores);
    const otherPrecision = other && { ...otherAgreement?.finish(), metrics: other.scoring.finish().metrics };
    const held: Accountable[] = [
      ...accountableModels(models ?? []),
      ...(other && otherPrecision ? accountableOutputs(other, itemAt(scores, 0), otherPrecision) : []),
    ];
    const missed = (held.length > 0 ? held : [score]).flatMap((each) => missedGoals(goals, score.task, each));
    predictions?.commit();
    const { decisions: read = [] } = main;
    const idle = set.filter((setting) => !isSettingOf(score.task, setting));
    return {
      samples,
      ...score,
      ...details,
      decisions: [...read, ...score.decisions],
      summary: [...decisionLines(read), ...score.summary],
      otherPrecision,
      against: models && soleAgainst(models),
      models,
      disagreements,
      problems: said(missed),
      warnings: said([
        ...(models ? warningsOf(models, scores) : warnings),
        ...idle.map((setting) => `--set ${setting} has no effect, since the task is ${score.task ?? 'unknown'}.`),
        ...(predictions?.warnings ?? []),
        ...against.flatMap((each) => (each.source.faults?.() ?? []).map((fault) => `--against ${each.name}: ${fault}`)),
      ]),
    };
  } finally {
    predictions?.discard();
  }
}
