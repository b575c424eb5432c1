import type { Demand } from '../models/demand.js';
import { tasks } from './index.js';
import type { UsualInput } from './task.js';

const known = new WeakMap<Demand, UsualInput>();

/** How the family that a model's outputs point to usually gets its pictures. Empty where no task knows the family. */
export function usualInputOf(demand: Demand): UsualInput {
  const { model, shape } = demand;
  const [height, width] = shape?.slice(1).filter((length) => length === null || length > 4) ?? [];
  const size = height && width ? { height, width } : undefined;
  const usual = known.get(demand) ?? (model && tasks.map((task) => task.usualInput?.(model, size)).find(Boolean)) ?? {};
  known.set(demand, usual);
  return usual;
}
