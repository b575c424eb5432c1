import { availableParallelism } from 'node:os';
import type { Command } from 'commander';
import type { PrepareOptions, PrepareResult } from '../index.js';
import { addOptions, example, RUN_OPTIONS } from './options.js';
import { progressBar } from './progress.js';
import { type Printing, printFailure, printProblems, printResult, printWarnings } from './terminal.js';

/** Started before it is known how much there is to do. */
const WARM_WORKERS = 2;

/** Runs `prepare` with a progress bar. Undefined where the run ended early and has said why. */
export async function prepareInTerminal(
  pipeline: string,
  options: PrepareOptions & Printing,
): Promise<PrepareResult | undefined> {
  const { warmUp } = await import('../run/pool.js');
  if (!options.dryRun)
    for (let i = Math.min(options.jobs ?? availableParallelism(), WARM_WORKERS); i > 0; i--) warmUp();
  const [{ prepare }, { FailedSamplesError }, bar] = await Promise.all([
    import('../prepare/prepare.js'),
    import('../run/scheduler.js'),
    progressBar(),
  ]);
  const interruption = new AbortController();
  const interrupt = (signal: string) => interruption.abort(signal);
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  try {
    const result = await prepare(pipeline, {
      ...options,
      signal: interruption.signal,
      onProgress: ({ done, total, written }) => bar.update(done, total, written),
    }).finally(bar.stop);
    printWarnings([
      ...result.failures.map(({ source, reason }) => `left out ${source}: ${reason}`),
      ...result.warnings,
    ]);
    return result;
  } catch (error) {
    if (interruption.signal.aborted) {
      printFailure(new Error('interrupted. The same command goes on where it stopped.'), options.json);
      process.exitCode = interruption.signal.reason === 'SIGINT' ? 130 : 143;
    } else if (error instanceof FailedSamplesError) {
      const { written, failures } = error.converted;
      printFailure(error, options.json, { written, failed: failures.length, failures });
    } else {
      throw error;
    }
    return undefined;
  } finally {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}

export const runCommand = (program: Command): Command =>
  addOptions(
    program
      .command('run')
      .description('prepare a dataset')
      .argument('<pipeline>', 'a built-in name (see "tensorprep list") or a YAML file'),
    ['input', 'output'],
    [...RUN_OPTIONS, 'overwrite', 'shard'],
  )
    .addHelpText(
      ...example('tensorprep run mlperf-resnet50 --input val --labels val_map.txt --target mlperf --output ResNet50'),
    )
    .action(async (pipeline: string, options: PrepareOptions & Printing) => {
      const result = await prepareInTerminal(pipeline, options);
      if (!result) return;
      const { planLines, runLines } = await import('./run-summary.js');
      printResult(options, result, () => (options.dryRun ? planLines(result) : runLines(result)));
      printProblems(result.checked?.inference.flatMap(({ problems }) => problems) ?? []);
    });
