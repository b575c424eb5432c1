// --min, --max and --min-top1.
import { suggest, UsageError } from '../errors.js';
import { tasks } from '../tasks/index.js';
import { metricNamed } from '../tasks/metric-text.js';
import { figure, percent } from '../wording.js';

/** Each `metric=value`, or an object such as `{ top1: 0.75 }`. */
type GivenGoals = readonly string[] | Readonly<Record<string, number>>;

export interface GoalOptions {
  /** The least that passes. */
  min?: GivenGoals;
  /** The most that passes. */
  max?: GivenGoals;
  /** The least top-1 that passes, as a fraction. */
  minTop1?: number;
}

export interface Goal {
  flag: '--min' | '--max' | '--min-top1';
  metric: string;
  value: number;
}

const knownMetrics = () => tasks.flatMap(({ metrics }) => metrics.map(({ name }) => name));

function parseGoal(flag: Goal['flag'], text: string): Goal {
  const [, metric, number, share] = /^\s*([^=]+?)\s*=\s*([^%]*[^%\s])\s*(%?)\s*$/.exec(text) ?? [];
  if (!metric || !Number.isFinite(Number(number)))
    throw new UsageError(`${flag} ${text}: expected metric=value, such as ${flag} map=0.3.`);
  // What stands before a dot is a phase or a target, which only the model can tell.
  if (!metricNamed(metric))
    throw new UsageError(`${flag} ${text}: there is no metric "${metric}". ${suggest(metric, knownMetrics())}`);
  return { flag, metric, value: Number(share ? `${number}e-2` : number) };
}

const textsOf = (goals: GivenGoals): readonly string[] =>
  Array.isArray(goals) ? goals : Object.entries(goals).map((goal) => goal.join('='));

export const readGoals = ({ min = [], max = [], minTop1 }: GoalOptions): Goal[] => [
  ...textsOf(min).map((text) => parseGoal('--min', text)),
  ...textsOf(max).map((text) => parseGoal('--max', text)),
  ...(minTop1 === undefined ? [] : [{ flag: '--min-top1', metric: 'top1', value: minTop1 } as const]),
];

export function requireLabels([goal]: readonly Goal[], labelled: boolean): void {
  if (goal && !labelled) throw new UsageError(`${goal.flag} needs labels, and the dataset has none. Give --labels.`);
}

/** A line for each goal that is missed. A metric that belongs to another task is a wrong call. */
export function missedGoals(
  goals: readonly Goal[],
  { task, metrics }: { task: string | null; metrics: Record<string, number> },
): string[] {
  return goals.flatMap(({ flag, metric, value }) => {
    const actual = metrics[metric];
    if (actual !== undefined && (flag === '--max' ? actual <= value : actual >= value)) return [];
    if (actual === undefined && task && !metricNamed(metric, task))
      throw new UsageError(`${flag}: ${task} has no metric "${metric}". ${suggest(metric, Object.keys(metrics))}`);
    if (flag === '--min-top1')
      return `top-1 is ${actual === undefined ? 'unknown' : percent(actual)}; --min-top1 asks for ${percent(value)}.`;
    return `${metric} is ${actual === undefined ? 'unknown' : figure(actual)}; ${flag} asks for ${flag === '--max' ? 'at most' : 'at least'} ${value}.`;
  });
}
