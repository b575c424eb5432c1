// What verify and score share: scoring one source of outputs beside its baselines, the goals, and saving predictions.
import { DataError } from '../errors.js';
import { itemAt } from '../lists.js';
import { type Destination, PredictionsWriter } from '../results/saving.js';
import type { OutputSource } from '../results/source.js';
import { said } from '../tasks/figures.js';
import { decisionLines, type Score, Scoring } from '../tasks/scoring.js';
import { isSettingOf, readSettings, type Settings } from '../tasks/settings.js';
import type { Context, Details } from '../tasks/task.js';
import { type Against, Agreement } from './agreement.js';
import { type Evaluated, evaluate } from './evaluate.js';
import type { Evaluation } from './evaluation.js';
import { missedGoals, requireLabels } from './goals.js';

export interface Assessed extends Details, Omit<Score, 'details' | 'refusal' | 'luck'> {
  samples: number;
  against?: Against;
  /** The samples about which a device and the host decide differently. */
  disagreements?: { name: string; device: string; host: string }[];
  /** Why it failed, such as NaN, a constant output or a missed threshold. Empty where it passed. */
  problems: string[];
}

export interface Assessing extends Destination {
  labelled: boolean;
  context: Context;
  /** The settings that the dataset's pipeline states. */
  stated?: Settings;
  main: OutputSource & Partial<Pick<Score, 'decisions'>>;
  /** The dataset's float or quantised form of the same samples. It must meet the goals too. */
  otherPrecision?: OutputSource;
  against?: OutputSource;
  /** `main` is a device's, so each sample on which `against` decides otherwise is listed. */
  listsDisagreements?: boolean;
  onSample?(own: Evaluated): void;
}

export async function assess(
  { task, set, labelOffset, goals, savePredictions }: Evaluation,
  assessing: Assessing,
): Promise<Assessed & { otherPrecision?: Against }> {
  requireLabels(goals, assessing.labelled);
  const options = { ...assessing.context, task, labelOffset, settings: readSettings(set, assessing.stated) };
  const predictions = savePredictions ? new PredictionsWriter(savePredictions, assessing) : undefined;
  const scoring = new Scoring({ ...options, model: assessing.main.model, savePredictions: predictions?.open });

  function baselineOf(source: OutputSource) {
    const theirs = new Scoring({ ...options, model: source.model });
    return { source, scoring: theirs, agreement: new Agreement(scoring, theirs) };
  }
  const otherPrecision = assessing.otherPrecision && baselineOf(assessing.otherPrecision);
  const against = assessing.against && baselineOf(assessing.against);
  const baselines = [otherPrecision, against].filter((baseline) => baseline !== undefined);

  try {
    let samples = 0;
    const disagreements: Assessed['disagreements'] = against && assessing.listsDisagreements ? [] : undefined;
    for await (const round of evaluate([{ source: assessing.main, scoring }, ...baselines])) {
      const own = itemAt(round, 0);
      const differs = baselines.map(({ agreement }, i) => agreement.add(own, itemAt(round, i + 1)));
      const disputed = differs.at(-1) && round.at(-1)?.judgement;
      if (own.judgement && disputed)
        disagreements?.push({ name: own.sample.name, device: own.judgement.describe(), host: disputed.describe() });
      assessing.onSample?.(own);
      samples++;
    }
    const { details, warnings, refusal, luck: _, ...score } = scoring.finish();
    if (refusal) throw new DataError(refusal);
    const other = otherPrecision?.agreement.finish();
    const missed = [score, ...(other ? [{ ...score, ...other }] : [])].flatMap((each) => missedGoals(goals, each));
    predictions?.commit();
    const { decisions: read = [] } = assessing.main;
    const idle = set.filter((setting) => !isSettingOf(score.task, setting));
    return {
      samples,
      ...score,
      ...details,
      decisions: [...read, ...score.decisions],
      summary: [...decisionLines(read), ...score.summary],
      otherPrecision: other,
      against: against?.agreement.finish(),
      disagreements,
      problems: said(missed),
      warnings: said([
        ...warnings,
        ...idle.map((setting) => `--set ${setting} has no effect, since the task is ${score.task ?? 'unknown'}.`),
        ...(predictions?.warnings ?? []),
        ...(assessing.against?.faults?.() ?? []).map((fault) => `--against: ${fault}`),
      ]),
    };
  } finally {
    predictions?.discard();
  }
}
