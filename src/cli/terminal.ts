// Results go to stdout; progress, warnings and errors to stderr.
import { TensorprepError } from '../errors.js';

export interface Printing {
  json?: boolean;
}

export function printResult({ json }: Printing, result: object, lines: () => (string | false | undefined)[]): void {
  console.log(
    json
      ? JSON.stringify(result, null, 2)
      : lines()
          .filter((line) => typeof line === 'string')
          .join('\n'),
  );
}

export function printWarnings(warnings: readonly string[]): void {
  for (const warning of warnings) console.error(`warning: ${warning}`);
}

/** For a command that has a result to print although it failed. */
export function printProblems(problems: readonly string[]): void {
  for (const problem of problems) console.error(`error: ${problem}`);
  if (problems.length > 0) process.exitCode = 1;
}

export function printFailure(error: Error, json: boolean | undefined, details: object = {}): void {
  console.error(`error: ${error.message}`);
  if (json) console.log(JSON.stringify({ ...details, error: error.message }, null, 2));
  process.exitCode = error instanceof TensorprepError ? error.exitCode : 1;
}

/** Pads the columns of rows to line up. */
export function table(rows: readonly (readonly string[])[], indent = '  '): string[] {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  return rows.map(
    (row) =>
      indent +
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
  );
}
