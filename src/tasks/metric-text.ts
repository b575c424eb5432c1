// How metrics are written for people. JSON and --min use their names.
import { figure, percent } from '../wording.js';
import { tasks } from './index.js';
import type { Metric } from './task.js';

/** A metric of one phase or target, such as 0.mae, is described by what follows its dot. */
export function metricNamed(name: string, task?: string): Metric | undefined {
  const metrics = tasks.filter((each) => each.name === (task ?? each.name)).flatMap((each) => each.metrics);
  return metrics.find((metric) => metric.name === name.split('.').at(-1));
}

export function metricTitle(name: string): string {
  const owner = name.split('.').slice(0, -1);
  const metric = metricNamed(name);
  return metric ? [...owner, metric.title].join(' ') : name;
}

/** A share is written as a percentage with this many decimals. */
export const formatted = (metric: Metric | undefined, value: number, decimals: number): string =>
  metric?.format === 'share' ? percent(value, decimals) : figure(Number(value.toPrecision(4)));

export const metricFigure = (name: string, value: number, decimals = 2): string =>
  formatted(metricNamed(name), value, decimals);
