// What EDF and WFDB share: signals with names, stored as integers that stand for physical values.
import { DataError, suggest } from '../../errors.js';
import type { Trace } from '../signal/recording.js';

/** The signals that `columns` names, by name or by index. */
export function signalsNamed<Signal extends { name: string }>(
  signals: readonly Signal[],
  columns: readonly string[],
): Signal[] {
  return columns.map((wanted) => {
    const byName = signals.find(({ name }) => name.toLowerCase() === wanted.trim().toLowerCase());
    const signal = byName ?? (/^-?\d+$/.test(wanted) ? signals.at(Number(wanted)) : undefined);
    if (signal) return signal;
    throw new DataError(
      `has no signal "${wanted}". ${suggest(
        wanted,
        signals.map(({ name }) => name),
      )}`,
    );
  });
}

/** Reads stored integers, and turns each into a physical value. */
export const converted =
  (read: Trace['read'], convert: (stored: number) => number): Trace['read'] =>
  (from, into) => {
    read(from, into);
    for (let i = 0; i < into.length; i++) into[i] = convert(Number(into[i]));
  };
