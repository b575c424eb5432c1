import { distance } from 'fastest-levenshtein';

/** A fault that the user can put right. The first line says what is wrong; further lines say what to do. */
export abstract class TensorprepError extends Error {
  abstract readonly exitCode: 1 | 2;
  abstract readonly code: `ERR_${string}`;

  constructor(lines: string | readonly string[], options?: ErrorOptions) {
    super([lines].flat().filter(Boolean).join('\n  '), options);
    this.name = new.target.name;
  }
}

/** The data or the model failed: a bad sample, a mismatch, a missed threshold. */
export class DataError extends TensorprepError {
  readonly exitCode = 1;
  readonly code: `ERR_${string}` = 'ERR_DATA';
}

/** The call or the pipeline is wrong. */
export class UsageError extends TensorprepError {
  readonly exitCode = 2;
  readonly code: `ERR_${string}` = 'ERR_USAGE';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The same kind of error, saying where it happened. */
export function located(place: string, error: unknown): TensorprepError {
  const Kind = error instanceof UsageError ? UsageError : DataError;
  return new Kind(`${place}: ${messageOf(error)}`, { cause: error });
}

/** Runs `work`, and names `place` in any error that it throws. */
export function within<T>(place: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw located(place, error);
  }
}

/** Gives an error of this kind as a value. By default that is any which the user could put right. */
export const attempt = <T>(work: Promise<T>, Kind = TensorprepError): Promise<T | TensorprepError> =>
  work.catch((error) => (error instanceof Kind ? error : Promise.reject(error)));

export function attemptSync<T>(work: () => T, Kind = TensorprepError): T | TensorprepError {
  try {
    return work();
  } catch (error) {
    if (error instanceof Kind) return error;
    throw error;
  }
}

/** Gives undefined in place of such an error. */
export const unlessFailed = <T>(work: Promise<T>, Kind = TensorprepError): Promise<T | undefined> =>
  attempt(work, Kind).then((result) => (result instanceof TensorprepError ? undefined : result));

/** Offers the valid name nearest to a mistaken one, and lists the valid names. */
export function suggest(found: string, valid: readonly string[]): string {
  const apart = (name: string) => distance(found.toLowerCase(), name.toLowerCase()) - (name.includes(found) ? 99 : 0);
  const [nearest] = valid.toSorted((a, b) => apart(a) - apart(b));
  if (nearest === undefined) return 'There are none.';
  const guess =
    Number.isNaN(Number(nearest)) && apart(nearest) <= Math.max(2, found.length / 2)
      ? `Did you mean "${nearest}"? `
      : '';
  return `${guess}Valid: ${valid.join(', ')}.`;
}
