import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { suggest, UsageError } from '../../errors.js';
import { range } from '../../lists.js';
import {
  type OutputRecord,
  readSampleTensor,
  requireManifest,
  type SampleRecord,
  subsetOf,
} from '../../store/records.js';
import { integerRange } from '../../tensor/dtype.js';
import { Statistics } from '../../tensor/statistics.js';
import { formatSpec, type Tensor } from '../../tensor/tensor.js';
import { classNamer, labelledSamples, type VerifyOptions, verifyDataset } from '../../verify/verify.js';
import { counted, figure, grouped, percent } from '../../wording.js';
import { bars } from './charts.js';
import { type Html, html, pageOf, tableOf } from './html.js';
import { channelRows, isPicture, sourceViewer, viewOfTensor } from './views.js';

/** The page's size and cost depend on these, and not on the dataset's. */
const MOST = { shown: 12, mistakes: 8, measured: 64, inferred: 1000, failures: 100, histograms: 6, labelBars: 1000 };
const TITLE = 'tensorprep report: ';

export interface ReportOptions extends Partial<Omit<VerifyOptions, 'minTop1' | 'saveResults'>> {
  /** The HTML file. */
  output: string;
  /** Replaces a file that is not a report. */
  overwrite?: boolean;
}

export interface ReportResult {
  output: string;
  bytes: number;
  samples: number;
  top1?: number;
  top5?: number;
}

const spread = <T>(items: readonly T[], most: number): T[] =>
  range(0, Math.min(most, items.length) - 1).map(
    (i) => items[Math.floor((i * items.length) / Math.min(most, items.length))]!,
  );

function histograms(tensors: () => Generator<Tensor>, output: OutputRecord): Html[] {
  const rowsOf = function* () {
    for (const tensor of tensors()) yield* channelRows(tensor).slice(0, MOST.histograms).entries();
  };
  const statistics: Statistics[] = [];
  for (const [channel, row] of rowsOf()) statistics[channel] = (statistics[channel] ?? new Statistics()).add(row);
  const bytes = output.dtype.endsWith('int8');
  const ranges = statistics.map(({ min, max }) => (bytes ? integerRange(output.dtype) : ([min, max] as const)));
  const counts = statistics.map(() => new Array<number>(bytes ? 256 : 64).fill(0));
  for (const [channel, row] of rowsOf()) {
    const [[low, high], bins] = [ranges[channel]!, counts[channel]!];
    for (const value of row)
      if (Number.isFinite(value)) bins[Math.round(((value - low) / (high - low || 1)) * (bins.length - 1))]!++;
  }
  return statistics.map(({ summary: { min, max, mean, notFinite }, count }, channel) => {
    const [name, bins] = [output.channels?.[channel] ?? `channel ${channel}`, counts[channel]!];
    const clipping =
      output.quantization &&
      `; ${percent((bins[0]! + bins.at(-1)!) / count)} clipped, or at the ends of ${output.dtype}`;
    return html`<figure>${bars(bins, `histogram of ${name}`, Boolean(clipping))}<figcaption><b>${name}</b>: ${figure(min)} to ${figure(max)}, mean ${figure(mean && Number(mean.toPrecision(4)))}${clipping}${notFinite > 0 && `; ${grouped(notFinite)} NaN or infinite`}</figcaption></figure>`;
  });
}

function labelBalance(samples: readonly SampleRecord[], nameOf: (label: number) => string): Html {
  const counts = new Map<number, number>();
  for (const { label } of samples) if (label !== undefined) counts.set(label, (counts.get(label) ?? 0) + 1);
  if (counts.size === 0) return html`<p>There are no labels.</p>`;
  const byCount = [...counts].sort(([a, x], [b, y]) => y - x || a - b);
  const listed = byCount.length > 12 ? [...byCount.slice(0, 3), ...byCount.slice(-3)] : byCount;
  const heights = spread(
    [...counts].sort(([a], [b]) => a - b),
    MOST.labelBars,
  ).map(([, count]) => count);
  return html`<p>${counted(counts.size, 'class', 'classes')}, with ${grouped(byCount.at(-1)![1])} to ${counted(byCount[0]![1], 'sample')} each.</p>${bars(heights, 'samples of each class')}
${tableOf(
  [listed === byCount ? 'Class' : 'Largest and smallest classes', 'Samples'],
  listed.map(([label, count]) => [nameOf(label), grouped(count)]),
)}`;
}

/** Writes one self-contained page about a prepared dataset. */
export async function report(folder: string, options: ReportOptions): Promise<ReportResult> {
  const { output: path, model } = options;
  const manifest = requireManifest(folder);
  if (existsSync(path) && !options.overwrite && !readFileSync(path, 'utf8').includes(`<title>${TITLE}`)) {
    throw new UsageError(`${path} exists and is not a report. Choose another --output, or give --overwrite.`);
  }
  const [subset, record] = subsetOf(manifest, options.subset);
  const { samples, classes = record.classes } = labelledSamples(folder, subset, { ...options, limit: undefined });
  const inferred = spread(samples, options.limit ?? MOST.inferred);
  const verified = model
    ? await verifyDataset(
        folder,
        { ...options, model, limit: undefined },
        { only: new Set(inferred.map(({ name }) => name)) },
      )
    : undefined;
  const name = options.emit ?? verified?.result.output ?? record.outputs[0]!;
  if (!record.outputs.includes(name))
    throw new UsageError(`the subset "${subset}" has no output "${name}". ${suggest(name, record.outputs)}`);
  const output = manifest.outputs[name]!;
  const nameOf = classNamer(classes, verified?.predictions?.[0]?.classes);
  const tensorOf = (sample: SampleRecord) => readSampleTensor(folder, name, output, sample.outputs[name]!);
  const viewOfSource = await sourceViewer(record.inputs, output);

  async function figures(shown: readonly { sample: SampleRecord; note?: string }[]): Promise<Html> {
    const all: Html[] = [];
    for (const { sample, note } of shown) {
      const views = [await viewOfSource(sample), await viewOfTensor(tensorOf(sample), output)];
      const details = [sample.label !== undefined && nameOf(sample.label), sample.start, note]
        .filter(Boolean)
        .join('; ');
      all.push(
        html`<figure class="${isPicture(output) ? '' : 'wide'}">${views}<figcaption>${sample.name}<br><b>${details}</b></figcaption></figure>`,
      );
    }
    return html`<div class="figures">${all}</div>`;
  }

  const { top1, top5, classOffset = 0, problems = [] } = verified?.result ?? {};
  const mistakes = (verified?.predictions ?? [])
    .map(({ top, confidence = 0 }, i) => ({ sample: inferred[i]!, choice: top[0]! - classOffset, confidence }))
    .filter(({ sample, choice }) => sample.label !== undefined && sample.label !== choice)
    .sort((a, b) => b.confidence - a.confidence)
    .slice(0, MOST.mistakes)
    .map(({ sample, choice, confidence }) => ({
      sample,
      note: `taken for ${nameOf(choice)}${confidence ? `, ${percent(confidence, 0)} sure` : ''}`,
    }));
  const measured = spread(samples, MOST.measured);
  function* measuredTensors() {
    for (const sample of measured) yield tensorOf(sample);
  }
  const accuracy =
    top1 === undefined
      ? 'There is no accuracy without labels and class scores.'
      : `Top-1 ${percent(top1)}${top5 === undefined ? '' : `, top-5 ${percent(top5)}`}.`;
  const stages = output.pipeline.stages.map(({ stage, spec, options: given }) => [
    stage,
    formatSpec(spec),
    Object.entries(given)
      .map(([key, value]) => `${key} ${JSON.stringify(value)}`)
      .join(', '),
  ]);

  const page = pageOf(
    TITLE + basename(resolve(folder)),
    html`<p>${counted(samples.length, 'sample')} in ${record.map}, ${grouped(record.failures.length)} failed. The output <b>${name}</b> is ${formatSpec(output)}, made by ${output.pipeline.name} for the target ${manifest.target}.</p>
<h2>What the model will see</h2><p>Each source, where it is still there, and then its tensor turned back.</p>${await figures(spread(samples, MOST.shown).map((sample) => ({ sample })))}
<h2>Values</h2><p>As stored, in ${counted(measured.length, 'sample')} spread over the dataset.</p><div class="figures">${histograms(measuredTensors, output)}</div>
${verified && html`<h2>Accuracy</h2><p>${accuracy} ${basename(model!)} ran ${grouped(inferred.length)} of the samples.</p>${problems.map((problem) => html`<p><b>${problem}</b></p>`)}`}
${mistakes.length > 0 && html`<h3>The most confident mistakes</h3>${await figures(mistakes)}`}
<h2>Pipeline</h2>${tableOf(['Stage', 'Gives', 'Options'], stages)}
<h2>Labels</h2>${labelBalance(samples, nameOf)}
<h2>Failures</h2>${
      record.failures.length > 0
        ? tableOf(
            ['Source', 'Reason'],
            record.failures.slice(0, MOST.failures).map(({ source, reason }) => [source, reason]),
          )
        : html`<p>None.</p>`
    }
${record.failures.length > MOST.failures && html`<p>The manifest lists the rest.</p>`}`,
  );
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, page);
  return { output: path, bytes: Buffer.byteLength(page), samples: samples.length, top1, top5 };
}
