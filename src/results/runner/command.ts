// The user's command line, and its placeholders.
import { UsageError } from '../../errors.js';
import type { DType } from '../../tensor/dtype.js';
import { shellWord } from '../../wording.js';

export interface RunnerOptions {
  /** A shell command that runs the model, with `{output}` and either `{input}`, or `{inputs}` or `{list}`. */
  runner?: string;
  /** How many seconds one call of `runner` may take. */
  timeout?: number;
}

export interface RunnerCommand {
  text: string;
  /** It is called for each tensor file, and not once for all. */
  isPerFile: boolean;
  timeout?: number;
  /** The type of bare results. */
  dtype?: DType;
}

export type Placeholders = Partial<Record<'input' | 'inputs' | 'list' | 'output', string>>;

/** The shell's own variables, which start with a dollar sign, are left alone. */
const PLACEHOLDER = /(?<!\$)\{(input|inputs|list|output)\}/g;

export function readRunner({ runner: text, timeout }: RunnerOptions): RunnerCommand | undefined {
  if (text === undefined) {
    if (timeout === undefined) return undefined;
    throw new UsageError('--timeout needs --runner.');
  }
  if (timeout !== undefined && !(timeout > 0)) throw new UsageError('--timeout takes a number of seconds above 0.');
  const used = new Set([...text.matchAll(PLACEHOLDER)].map(([, name]) => name));
  const isPerFile = used.has('input');
  if (!used.has('output'))
    throw new UsageError('--runner needs {output}, the folder in which the command leaves its results.');
  if (isPerFile === (used.has('inputs') || used.has('list')))
    throw new UsageError(
      '--runner needs either {input}, to be called for each file, or {inputs} or {list}, to be called once.',
    );
  return { text, isPerFile, timeout };
}

/** The quote that is open at the end of this much of a command. */
function openQuote(text: string): string | undefined {
  let quote: string | undefined;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '\\' && quote !== "'") at++;
    else if (character === quote) quote = undefined;
    else if (character === '"' || character === "'") quote ??= character;
  }
  return quote;
}

/** Each path stays one word of plain text, also where the user has put quotes around its placeholder. */
export const filledIn = (text: string, paths: Placeholders): string =>
  text.replace(PLACEHOLDER, (_, name: keyof Placeholders, at: number) => {
    const quote = openQuote(text.slice(0, at)) ?? '';
    const path = paths[name] ?? '';
    return shellWord(path) === path ? path : `${quote}${shellWord(path)}${quote}`;
  });
