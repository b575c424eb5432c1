import { DataError, UsageError } from '../../errors.js';
import { Agreement } from '../../evaluate/agreement.js';
import { type Assessed, Assessment, type AssessOptions, checkAssessOptions } from '../../evaluate/assessment.js';
import { itemAt } from '../../lists.js';
import { readDemand } from '../../models/demand.js';
import { readModel } from '../../models/index.js';
import { Routes } from '../../results/runtime/bindings.js';
import { Runners, secondModelOf } from '../../results/runtime/runtime.js';
import { savedContender } from '../../results/saved/saved.js';
import { type Contender, judgeTogether } from '../../results/source.js';
import { said } from '../../tasks/figures.js';
import { expectationOf, originOf, type SampleOptions } from './samples.js';

export interface ScoreOptions extends SampleOptions, AssessOptions {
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
  /** The samples about which the device and the host decide differently. */
  disagreements?: { name: string; device: string; host: string }[];
  assumptions: string[];
}

/** Scores outputs brought back from a device. A sample without a result counts as wrong. */
export async function score(path: string, options: ScoreOptions): Promise<ScoreResult> {
  checkAssessOptions(options);
  const { against, labels, classes, task } = options;
  const secondModel = secondModelOf(options);
  const origin = originOf(path);
  const modelPath = options.model ?? origin.model;
  const model = modelPath === undefined ? undefined : readModel(modelPath);
  const { samples, context, warnings, dataset } = await expectationOf(options, origin, model);
  if (secondModel && !dataset)
    throw new UsageError(`--against ${against} runs a model, which needs the prepared dataset. Give --dataset.`);
  const assessment = new Assessment(options, {
    reads: [path, against, labels, classes, modelPath, ...(dataset?.labelled.data.record.inputs ?? [])],
    names: () => samples.map(({ name }) => name),
    labelled: samples[0]?.truth !== undefined,
    context: { ...context, lenient: true },
    stated: dataset?.labelled.data.specOf(dataset.output).pipeline.scoring,
  });
  const runners = dataset && new Runners(dataset.labelled.data, dataset.labelled.samples);
  const hints = { model, task, highestLabel: context.highestLabel };

  async function hostOf(): Promise<(Contender & { agreement: Agreement; shortfall?: string }) | undefined> {
    if (!against) return undefined;
    const route =
      secondModel && dataset ? new Routes(dataset.labelled.data, { model: secondModel }).main(true) : undefined;
    const theirs = assessment.scoring(route?.model ?? model);
    const host =
      route && runners
        ? await runners.start(route, theirs)
        : savedContender(against, samples, theirs, { ...hints, loosely: true });
    return { ...host, agreement: new Agreement(scoring, theirs) };
  }

  const scoring = assessment.scoring(model, true);
  try {
    const device = savedContender(path, samples, scoring, {
      ...hints,
      dtype: readDemand({ dtype: options.dtype }).dtype,
      loosely: !options.model,
    });
    if (!scoring.task)
      throw new DataError(
        'the results are neither a vector of class scores nor a class, and no other task reads them.',
      );
    const host = await hostOf();
    const disagreements: ScoreResult['disagreements'] = host && [];
    for await (const round of judgeTogether(host ? [device, host] : [device])) {
      const [ours, theirs] = [itemAt(round, 0), itemAt(round, -1)];
      if (host?.agreement.add(ours, theirs) && ours.judgement && theirs.judgement)
        disagreements?.push({
          name: ours.sample.name,
          device: ours.judgement.describe(),
          host: theirs.judgement.describe(),
        });
    }
    const assessed = assessment.conclude(samples.length, scoring.finish());
    return {
      ...assessed,
      against: host?.agreement.finish(),
      missing: device.missing.length,
      missingNames: device.missing,
      disagreements,
      assumptions: said([
        ...device.assumptions,
        assessed.classOffset === 1 &&
          options.labelOffset === undefined &&
          `Of the ${assessed.classes} classes, the first is taken as background.`,
      ]),
      warnings: said([
        device.shortfall,
        device.surplus,
        host?.shortfall && `--against: ${host.shortfall}`,
        ...warnings,
        ...assessed.warnings,
        ...(runners?.warnings ?? []),
      ]),
    };
  } finally {
    assessment.close();
    await runners?.close();
  }
}
