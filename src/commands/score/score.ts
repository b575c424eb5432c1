import { type Assessed, assess } from '../../evaluate/assessment.js';
import { type EvaluationOptions, readEvaluation } from '../../evaluate/evaluation.js';
import { demandOf } from '../../models/demand.js';
import { readModel } from '../../models/index.js';
import { type ProgressOptions, reporterOf } from '../../progress.js';
import { openEach } from '../../results/index.js';
import { readSaved } from '../../results/saved/saved.js';
import { said } from '../../tasks/figures.js';
import { withSessions } from '../../workers/inference/sessions.js';
import { type ExpectedOptions, readExpected, readOrigin } from './samples.js';

export interface ScoreOptions extends ExpectedOptions, EvaluationOptions, ProgressOptions {
  /** The map that the device was given, another label source, or a prepared dataset. */
  labels?: string;
  /** The type of the results, where the files leave it open. */
  dtype?: string;
  /** Its outputs give the results their types and shapes. It is not run. */
  model?: string;
}

export interface ScoreResult extends Assessed {
  /** All of the map's, with or without a result. */
  samples: number;
  missing: number;
  missingNames: string[];
  assumptions: string[];
}

/** Scores outputs brought back from a device. A sample without a result counts as wrong. */
export async function score(path: string, options: ScoreOptions): Promise<ScoreResult> {
  const report = reporterOf(options, 'score');
  const evaluation = readEvaluation(options);
  const { labels, classes, task } = options;
  const origin = readOrigin(path);
  const modelPath = options.model ?? origin.model;
  const model = modelPath === undefined ? undefined : readModel(modelPath);
  const { samples, context, warnings, dataset } = await readExpected(options, origin, model);
  const data = dataset?.labelled.data;
  const hints = { ...context, model, task, labelOffset: options.labelOffset };
  const { dtype } = demandOf({ dtype: options.dtype });
  const device = await readSaved(path, samples, { ...hints, dtype, loosely: !options.model });

  let done = 0;
  const assessed = await withSessions(async (sessions) => {
    const request = {
      dataset: dataset && { data: dataset.labelled.data, records: dataset.labelled.samples },
      samples: () => samples,
      hints: { ...hints, loosely: true },
      sessions,
    };
    return assess(evaluation, {
      reads: [path, ...evaluation.against, labels, classes, modelPath, ...(data?.record.inputs ?? [])],
      names: () => samples.map(({ name }) => name),
      labelled: samples[0]?.truth !== undefined,
      context,
      stated: dataset && data?.specOf(dataset.output).pipeline.scoring,
      main: device,
      name: path,
      against: await openEach(evaluation.against, request),
      listsDisagreements: true,
      onSample: () => report(++done, samples.length),
    });
  });
  return {
    ...assessed,
    missing: device.missing.length,
    missingNames: device.missing,
    assumptions: device.assumptions,
    warnings: said([...(device.faults?.() ?? []), device.surplus, ...warnings, ...assessed.warnings]),
  };
}
