import { type Command, Option } from 'commander';
import type { PrepareResult, RunOptions, UnsavedResult } from '../commands/run/options.js';
import { giveHeadStart } from '../workers/head-start.js';
import { untilInterrupted } from './interruption.js';
import { addOptions, example, RUN_OPTIONS } from './options.js';
import { progressBar } from './progress.js';
import { type Printing, printFailure, printProblems, printResult, printWarnings } from './terminal.js';
import { VERIFY_OPTIONS } from './verify.js';

/** Runs `prepare` with a progress bar. Undefined where the run ended early and has said why. */
export async function prepareInTerminal(
  pipeline: string | undefined,
  options: RunOptions & Printing,
): Promise<PrepareResult | UnsavedResult | undefined> {
  giveHeadStart(options);
  const [{ runCall }, { FailedSamplesError }, bar] = await Promise.all([
    import('../commands/run/run.js'),
    import('../workers/scheduler.js'),
    progressBar(),
  ]);
  const work = (signal: AbortSignal) =>
    runCall(pipeline, { ...options, signal, onProgress: bar.update }).finally(bar.stop);
  try {
    const result = await untilInterrupted(work, { ...options, resumes: Boolean(options.output) });
    if (!result) return undefined;
    printWarnings([
      ...result.failures.map(({ source, reason }) => `left out ${source}: ${reason}`),
      ...new Set([...result.warnings, ...(result.verification?.warnings ?? [])]),
    ]);
    return result;
  } catch (error) {
    if (!(error instanceof FailedSamplesError)) throw error;
    const { written, failures } = error.converted;
    printFailure(error, options.json, { written, failed: failures.length, failures });
    return undefined;
  }
}

export async function summaryLines(
  result: PrepareResult | UnsavedResult,
  dryRun = false,
): Promise<(string | false | undefined)[]> {
  const { planLines, runLines, unsavedLines } = await import('./run-summary.js');
  const recipe = result.recipe ? (await import('./recipe-summary.js')).recipeLines(result.recipe) : [];
  const verification = result.verification
    ? (await import('./verify-summary.js')).verifyLines(result.verification)
    : [];
  if (!('map' in result)) return [...recipe, ...unsavedLines(result), ...verification];
  return [...recipe, ...(dryRun ? planLines(result) : runLines(result)), ...verification];
}

export const problemsOf = ({ verification, checked }: Pick<PrepareResult, 'verification' | 'checked'>): string[] =>
  verification?.problems ?? checked?.inference.flatMap(({ problems }) => problems) ?? [];

export const runCommand = (program: Command): Command =>
  addOptions(
    program
      .command('run')
      .description('prepare a dataset, and with --verify score a model on it')
      .argument(
        '[pipeline]',
        'a built-in name (see "tensorprep list") or a YAML file (default: one is chosen for --model)',
      ),
    ['input'],
    ['output', ...RUN_OPTIONS, ...VERIFY_OPTIONS, 'verify', 'overwrite', 'shard'],
  )
    // How `slurm` hands its choice of pipeline to the shards, for the dataset to keep.
    .addOption(new Option('--chosen <json>').argParser((text) => JSON.parse(text)).hideHelp())
    .addHelpText(
      ...example(
        'tensorprep run --model m.onnx --input val --labels val_map.txt --output out --verify',
        'tensorprep run --model m.onnx --input val --labels val_map.txt --verify',
        'tensorprep run mlperf-resnet50 --input val --labels val_map.txt --target mlperf --output ResNet50',
      ),
    )
    .action(async (pipeline: string | undefined, options: RunOptions & Printing) => {
      const result = await prepareInTerminal(pipeline, options);
      if (!result) return;
      const lines = await summaryLines(result, options.dryRun);
      printResult(options, result, () => lines);
      printProblems(problemsOf(result));
    });
