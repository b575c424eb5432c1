// The parts of a report that are made of figures alone.

import type { VerifyResult } from '../evaluate/verify.js';
import { itemAt, range } from '../lists.js';
import type { Failure } from '../store/records.js';
import { tasks } from '../tasks/index.js';
import { formatted, metricFigure, metricNamed, metricTitle } from '../tasks/metric-text.js';
import type { Metric } from '../tasks/task.js';
import { counted, grouped } from '../wording.js';
import { bars } from './charts.js';
import { type Html, html, tableOf } from './html.js';

const MOST = { metrics: 4, classes: 10, confusion: 12, failures: 100, labelBars: 250 };

/** mAP and mIoU keep their small m. */
const capitalized = (title: string) => title.replace(/^(?!m[A-Z])./, (first) => first.toUpperCase());

export function verdictOf(result: VerifyResult | undefined): Html {
  if (!result) return html`<p>The dataset is not scored. Give <code>--model</code> to score it.</p>`;
  const { metrics, headline, task } = result;
  const tells = (name: string) => metricNamed(name, task ?? undefined)?.tells?.(metrics[name] ?? 0, result) ?? true;
  const names = Object.keys(metrics).filter((name) => name !== headline && tells(name));
  const shown = (headline ? [headline, ...names] : names).slice(0, MOST.metrics);
  if (shown.length === 0)
    return html`<p>The model ran, but there is no score without labels that suit its outputs.</p>`;
  return html`<p class="verdict">${shown.map((name, i) => {
    const text = `${capitalized(metricTitle(name))} ${metricFigure(name, metrics[name] ?? 0)}`;
    return i === 0 ? html`<b>${text}</b>` : html`<span>${text}</span>`;
  })}</p>`;
}

export const faultsOf = (faults: readonly string[]): Html =>
  faults.length > 0
    ? html`<h2>What is wrong</h2><ul class="faults">${faults.map((fault) => html`<li>${fault}</li>`)}</ul>`
    : html`<p>No fault was found in the files or the labels. A wrong recipe shows only in the score: <code>tensorprep identify --model</code> compares recipes.</p>`;

export function classesOf({ task, perClass = [], confusion, confusionClasses }: VerifyResult): Html | false {
  const present = perClass.filter(({ count }) => count > 0);
  const columns = tasks.find(({ name }) => name === task)?.classMetrics ?? [];
  const [main] = columns;
  if (!main || present.length === 0) return false;
  const figureOf = (figures: Record<string, unknown>, { name }: Metric) => Number(figures[name]);
  const sign = main.better === 'higher' ? 1 : -1;
  const worst = present.toSorted((a, b) => sign * (figureOf(a, main) - figureOf(b, main)) || b.count - a.count);
  const rows = worst
    .slice(0, MOST.classes)
    .map((each) => [
      each.name,
      grouped(each.count),
      ...columns.map((metric) => formatted(metric, figureOf(each, metric), 1)),
    ]);
  const matrix =
    confusion &&
    confusion.length <= MOST.confusion &&
    tableOf(
      ['True class, and what it was taken for', ...confusion.keys()],
      confusion.map((row, label) => [
        confusionClasses?.[label],
        ...row.map((count, i) => (i === label ? html`<b>${count}</b>` : count || '·')),
      ]),
    );
  return html`<h2>Classes, the worst first</h2>${tableOf(['Class', 'Count', ...columns.map(({ title }) => capitalized(title))], rows)}${matrix && html`<h3>Confusion</h3>${matrix}`}`;
}

export function labelBalance(counts: ReadonlyMap<number, number>, nameOf: (label: number) => string): Html | false {
  if (counts.size === 0) return false;
  const byCount = [...counts].sort(([a, x], [b, y]) => y - x || a - b);
  const listed = byCount.length > 12 ? [...byCount.slice(0, 3), ...byCount.slice(-3)] : byCount;
  const highest = byCount.reduce((most, [label]) => Math.max(most, label), 0);
  const step = Math.ceil((highest + 1) / MOST.labelBars);
  const heights = range(0, Math.floor(highest / step)).fill(0);
  for (const [label, count] of counts)
    heights[Math.floor(label / step)] = itemAt(heights, Math.floor(label / step)) + count;
  const axis = { from: 0, to: highest, title: step > 1 ? `class, ${step} to a bar` : 'class' };
  const rows = listed.map(([label, count]) => [nameOf(label), grouped(count)]);
  return html`<h2>Labels</h2><p>${counted(counts.size, 'class', 'classes')}, with ${grouped(itemAt(byCount, -1)[1])} to ${counted(itemAt(byCount, 0)[1], 'sample')} each.</p>${bars(heights, axis, 'samples')}
${tableOf([listed === byCount ? 'Class' : 'Largest and smallest classes', 'Samples'], rows)}`;
}

export function failuresOf(failures: readonly Failure[]): Html | false {
  const rows = failures.slice(0, MOST.failures).map(({ source, reason }) => [source, reason]);
  const rest = failures.length > rows.length && html`<p>The manifest lists the rest.</p>`;
  return rows.length > 0 && html`<h2>Failures</h2>${tableOf(['Source', 'Reason'], rows)}${rest}`;
}
