// Reads predictions that are already decoded, by --save-predictions or by another program.
import { DataError } from '../errors.js';
import type { HeadedRow } from './task.js';

export function numberAt({ line, cells }: HeadedRow, heading: string): number {
  const cell = cells[heading] ?? '';
  const value = cell === '' ? Number.NaN : Number(cell);
  if (Number.isNaN(value) && cell !== 'NaN')
    throw new DataError(`line ${line} has the ${heading} "${cell}". A number is needed, with a point for decimals.`);
  return value;
}

/** A quote keeps a spreadsheet from running a name as a formula. */
export const textAt = ({ cells }: HeadedRow, heading: string): string =>
  (cells[heading] ?? '').replace(/^'(?=[=+\-@])/, '');

/** The name of an output that holds what only this task reads, and no values of a model. */
export const finishedName = (task: string, part = ''): string => `finished ${task}:${part}`;

/** Takes such a name apart. Undefined for a model's own output. */
export function parseFinishedName(name: string): { task: string; part: string } | undefined {
  const [, task, part = ''] = /^finished ([\w-]+):(.*)$/s.exec(name) ?? [];
  return task === undefined ? undefined : { task, part };
}
