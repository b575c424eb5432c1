import { type Printing, printFailure } from './terminal.js';

/** Gives `work` a signal for Ctrl-C and SIGTERM. Undefined where one of them ended it, which has then been reported. */
export async function untilInterrupted<T>(
  work: (signal: AbortSignal) => Promise<T>,
  { json, resumes }: Printing & { resumes: boolean },
): Promise<T | undefined> {
  const interruption = new AbortController();
  const interrupt = (signal: string) => interruption.abort(signal);
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  try {
    return await work(interruption.signal);
  } catch (error) {
    if (!interruption.signal.aborted) throw error;
    printFailure(new Error(`interrupted.${resumes ? ' The same command goes on where it stopped.' : ''}`), json);
    process.exitCode = interruption.signal.reason === 'SIGINT' ? 130 : 143;
    return undefined;
  } finally {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}
