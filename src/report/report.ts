import { basename, resolve } from 'node:path';
import { verifyWithLayers } from '../diagnose/layers/layers.js';
import { UsageError } from '../errors.js';
import { type EvaluationOptions, readEvaluation } from '../evaluate/evaluation.js';
import { isSpread, itemAt } from '../lists.js';
import { type ModelOptions, type RunningOptions, readGivenModel } from '../models/demand.js';
import type { PlannedStep } from '../pipeline/plan/plan.js';
import { type ProgressOptions, reporterOf } from '../progress.js';
import { type Labelled, type LabelledOptions, openLabelled } from '../results/labelled.js';
import type { SampleRecord } from '../store/records.js';
import { reserveFile } from '../store/user-files.js';
import { labelNamer } from '../tasks/classes/choices.js';
import { tasks } from '../tasks/index.js';
import type { Judgement } from '../tasks/task.js';
import { formatSpec } from '../tensor/tensor.js';
import { counted, grouped } from '../wording.js';
import { withSessions } from '../workers/inference/sessions.js';
import { conversionOf } from './conversion.js';
import { type Html, html, pageOf, tableOf } from './html.js';
import { originalsOf } from './originals.js';
import { classesOf, failuresOf, faultsOf, labelBalance, verdictOf } from './sections.js';
import { valueCharts } from './values.js';
import { viewOf } from './views.js';

/** The page's size and cost depend on these, and not on the dataset's. */
const MOST = { shown: 12, worst: 8, measured: 64, inferred: 1000 };
const TITLE = 'tensorprep report: ';

export interface ReportOptions
  extends Omit<ModelOptions, 'dtype'>,
    RunningOptions,
    LabelledOptions,
    ProgressOptions,
    Pick<EvaluationOptions, 'task' | 'set' | 'labelOffset' | 'against'> {
  /** As in `verify`. */
  layers?: boolean;
  /** Which of the dataset's outputs to show. */
  emit?: string;
  /** The HTML file. */
  output: string;
  /** Replaces a file that is not a report. */
  overwrite?: boolean;
}

export interface ReportResult {
  output: string;
  bytes: number;
  samples: number;
  task?: string | null;
  metrics?: Record<string, number>;
  top1?: number;
  top5?: number;
  /** What the page lists as wrong. */
  faults: string[];
}

interface Exhibit {
  sample: SampleRecord;
  judgement?: Judgement;
}

function overview({ samples, count }: Labelled) {
  const shown: Exhibit[] = [];
  const measured: SampleRecord[] = [];
  const labelCounts = new Map<number, number>();
  let position = 0;
  for (const sample of samples()) {
    if (isSpread(position, count, MOST.shown)) shown.push({ sample });
    if (isSpread(position++, count, MOST.measured)) measured.push(sample);
    if (sample.label !== undefined) labelCounts.set(sample.label, (labelCounts.get(sample.label) ?? 0) + 1);
  }
  return { shown, measured, labelCounts };
}

/** Runs a spread of the samples. It keeps the worst, or without labels the first. */
async function runModel(options: ReportOptions, labelled: Labelled) {
  const { limit = MOST.inferred, emit } = options;
  const onProgress = reporterOf(options, 'verify');
  const onLayerProgress = reporterOf(options, 'layers');
  const { kind, count, data } = labelled;
  // Windows are joined to their neighbours, and arrivals are counted by recording, so recordings are run whole.
  const { scoring } = data.specOf(itemAt(data.record.outputs, 0)).pipeline;
  const runsWhole =
    Boolean(options.carry?.length) ||
    tasks.some(({ name, truths, joinsWindows }) => joinsWindows && (truths[0] === kind || scoring?.[name]));
  const taken = new Set<string>();
  function only({ source }: SampleRecord, position: number): boolean {
    if (!runsWhole) return isSpread(position, count, limit);
    if (position < limit) taken.add(source);
    return taken.has(source);
  }
  let worst: Required<Exhibit>[] = [];
  const badness = ({ judgement: { quality, confidence = 0 } }: Required<Exhibit>) =>
    quality === undefined ? 0 : 1 - quality + confidence / 1e6;
  function onSample(sample: SampleRecord, judgement: Judgement | undefined): void {
    if (!judgement || judgement.quality === 1) return;
    worst = [...worst, { sample, judgement }].sort((a, b) => badness(b) - badness(a)).slice(0, MOST.worst);
  }
  const call = { evaluation: readEvaluation(options), model: readGivenModel(options), emit, reads: [] };
  const result = await withSessions(
    (sessions) => verifyWithLayers(labelled, { ...call, sessions, only, onSample, onProgress, onLayerProgress }),
    options.jobs,
  );
  return { result, worst };
}

const stageRows = (steps: readonly PlannedStep[]) =>
  steps.map(({ stage, spec, options }) => [
    stage,
    formatSpec(spec),
    Object.entries(options)
      .map(([key, value]) => `${key} ${JSON.stringify(value)}`)
      .join(', '),
  ]);

/** Writes one self-contained page about a prepared dataset. */
export async function report(folder: string, options: ReportOptions): Promise<ReportResult> {
  const { output: path, model, overwrite = false } = options;
  if (!model && (options.against || options.layers))
    throw new UsageError(`${options.layers ? '--layers' : '--against'} needs --model.`);
  const labelled = await openLabelled(folder, { ...options, limit: undefined });
  const { data, count, context } = labelled;
  const { record, manifest } = data;
  const reads = [model, ...[options.against].flat(), options.labels, options.classes, ...record.inputs];
  const file = reserveFile(path, {
    flag: '--output',
    reads,
    overwrite,
  });

  const { result, worst = [] } = model ? await runModel(options, labelled) : {};
  const name = options.emit ?? result?.output ?? itemAt(record.outputs, 0);
  const spec = data.specOf(name);
  const steps = spec.pipeline.stages as PlannedStep[];
  const nameOf = labelNamer(context.classes, result?.classes);
  const { shown, measured, labelCounts } = overview(labelled);
  const originalOf = await originalsOf(
    [...shown, ...worst].map(({ sample }) => sample),
    record.inputs,
    steps,
  );

  function tensorNamed(wanted: string | undefined) {
    for (const sample of wanted === undefined ? [] : labelled.samples())
      if (sample.name === wanted) return data.read(sample, name);
    return undefined;
  }

  async function figures(exhibits: readonly Exhibit[]): Promise<Html> {
    const all: Html[] = [];
    let legend: string | undefined;
    for (const { sample, judgement } of exhibits) {
      const drawing = judgement?.draw();
      legend ??= drawing?.legend;
      const view = await viewOf({
        spec,
        steps,
        tensor: data.read(sample, name),
        source: await originalOf(sample),
        drawing,
        neighbour: tensorNamed(drawing?.neighbour),
      });
      const truth = sample.label !== undefined && nameOf(sample.label);
      const details = [drawing?.caption ?? truth, sample.start].filter(Boolean).join('; ');
      all.push(html`<figure>${view}<figcaption>${sample.name}<br><b>${details}</b></figcaption></figure>`);
    }
    return html`${legend && html`<p>${legend}</p>`}<div class="figures wide">${all}</div>`;
  }

  const values = valueCharts(function* () {
    for (const sample of measured) yield data.read(sample, name);
  }, spec);
  const faults = [
    ...(result ? [...result.problems, ...result.warnings] : labelled.warnings),
    ...((manifest.recipe as { warnings?: string[] } | undefined)?.warnings ?? []),
    ...values.faults,
    ...(record.failures.length > 0
      ? [`${counted(record.failures.length, 'source')} could not be prepared. The list is at the end.`]
      : []),
  ];
  const page = pageOf(
    TITLE + basename(resolve(folder)),
    html`${verdictOf(result)}
<p>${model && `${basename(model)} ran ${grouped(result?.samples ?? 0)} of the`} ${counted(count, 'sample')} in ${record.map}. The output <b>${name}</b> is ${formatSpec(spec)}, made by the pipeline <b>${spec.pipeline.name}</b> for the target <b>${manifest.target}</b>.</p>
${faultsOf(faults)}
${result && conversionOf(result)}
${worst.length > 0 && html`<h2>${labelled.kind ? 'The worst samples' : 'The first predictions'}</h2>${await figures(worst)}`}
${result && classesOf(result)}
<h2>What the model sees</h2><p>Each source, if it is still there, and then its tensor turned back.</p>${await figures(shown)}
<h2>Values</h2><p>As stored, in ${counted(measured.length, 'sample')} spread over the dataset.</p><div class="figures">${values.figures}</div>
<h2>Pipeline</h2>${tableOf(['Stage', 'Gives', 'Options'], stageRows(steps))}
${labelBalance(labelCounts, nameOf)}
${failuresOf(record.failures)}`,
  );
  file.write(page);
  const { task, metrics, top1, top5 } = result ?? {};
  return { output: path, bytes: Buffer.byteLength(page), samples: count, task, metrics, top1, top5, faults };
}
