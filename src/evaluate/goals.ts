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

/** These are figures of one model beside another. */
const COMPARING = ['agreement', 'loss'];

const isComparing = ({ metric }: Goal) => COMPARING.includes(metric);

const knownMetrics = () => [...tasks.flatMap(({ metrics }) => metrics.map(({ name }) => name)), ...COMPARING];

function parseGoal(flag: Goal['flag'], text: string): Goal {
  const [, metric, number, share] = /^\s*([^=]+?)\s*=\s*([^%]*[^%\s])\s*(%?)\s*$/.exec(text) ?? [];
  if (!metric || !Number.isFinite(Number(number)))
    throw new UsageError(`${flag} ${text}: expected metric=value, such as ${flag} map=0.3.`);
  // What stands before a dot is a phase or a target, which only the model can tell.
  if (!metricNamed(metric) && !COMPARING.includes(metric))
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

/** Throws for a goal that this call has no figure for. */
export function checkGoals(
  goals: readonly Goal[],
  { labelled, compares }: Record<'labelled' | 'compares', boolean>,
): void {
  for (const goal of goals) {
    const { flag, metric } = goal;
    if (isComparing(goal) && !compares)
      throw new UsageError(`${flag} ${metric} compares two models. Give the other with --against.`);
    if (!labelled && metric !== 'agreement')
      throw new UsageError(`${flag} needs labels, and the dataset has none. Give --labels.`);
  }
}

/** A model, or one of a dataset's outputs, that is held to the goals. */
export interface Accountable {
  /** Absent where there is no other that could be meant. */
  name?: string;
  /** Absent where only its comparison is held to them. */
  metrics?: Record<string, number>;
  /** Absent for the reference itself. */
  comparison?: { agreement?: number; loss?: number };
}

/** A loss is the rounded difference of two fractions, and must not miss a goal that it meets exactly. */
const ROUNDING = 1e-12;

function shortfall({ flag, metric, value }: Goal, actual: number | undefined): string | undefined {
  if (actual !== undefined && (flag === '--max' ? actual - value : value - actual) <= ROUNDING * Math.abs(value))
    return undefined;
  if (flag === '--min-top1')
    return `top-1 is ${actual === undefined ? 'unknown' : percent(actual)}; --min-top1 asks for ${percent(value)}.`;
  return `${metric} is ${actual === undefined ? 'unknown' : figure(actual)}; ${flag} asks for ${flag === '--max' ? 'at most' : 'at least'} ${value}.`;
}

/** A line for each goal that is missed. A metric that belongs to another task is a wrong call. */
export function missedGoals(
  goals: readonly Goal[],
  task: string | null,
  { name, metrics, comparison }: Accountable,
): string[] {
  return goals.flatMap((goal) => {
    const { flag, metric } = goal;
    const figures: Record<string, number | undefined> | undefined = isComparing(goal) ? comparison : metrics;
    if (!figures) return [];
    if (figures[metric] === undefined && task && !isComparing(goal) && !metricNamed(metric, task))
      throw new UsageError(`${flag}: ${task} has no metric "${metric}". ${suggest(metric, Object.keys(figures))}`);
    const line = shortfall(goal, figures[metric]);
    return line ? [name ? `${name}: ${line}` : line] : [];
  });
}
