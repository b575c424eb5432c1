// Results go to stdout; progress, warnings and errors to stderr.
import { TensorprepError } from '../errors.js';

export interface Printing {
  json?: boolean;
}

/** A file's name may hold escape codes, which a terminal would obey. They are spelled out, in a way that JSON allows. */
const printable = (text: string): string =>
  text.replace(/[^\P{Cc}\n\t]/gu, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);

const print = (text: string) => console.log(printable(text));
const printAside = (text: string) => console.error(printable(text));

export function printResult({ json }: Printing, result: object, lines: () => (string | false | undefined)[]): void {
  print(
    json
      ? JSON.stringify(result, null, 2)
      : lines()
          .filter((line) => typeof line === 'string')
          .join('\n'),
  );
}

export function printWarnings(warnings: readonly string[]): void {
  for (const warning of warnings) printAside(`warning: ${warning}`);
}

/** For a command that has a result to print although it failed. */
export function printProblems(problems: readonly string[]): void {
  for (const problem of problems) printAside(`error: ${problem}`);
  if (problems.length > 0) process.exitCode = 1;
}

export function printFailure(error: Error, json: boolean | undefined, details: object = {}): void {
  printAside(`error: ${error.message}`);
  if (json) print(JSON.stringify({ ...details, error: error.message }, null, 2));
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
