import type { Command } from 'commander';
import type { Submitted } from '../cluster/slurm.js';
import type { PrepareOptions } from '../index.js';
import { counted } from '../wording.js';
import { addOptions, example, RUN_OPTIONS } from './options.js';
import { type Printing, printResult, printWarnings } from './terminal.js';

const OWN_OPTIONS = ['shards', 'print', 'dryRun', 'json'];

/** The run's options as words again, with those of a recipe that was chosen for it. */
function wordsOf(command: Command, options: object): string[] {
  return command.options.flatMap((option) => {
    const name = option.attributeName();
    const flag = `--${option.name()}`;
    const value = OWN_OPTIONS.includes(name) ? undefined : Reflect.get(options, name);
    if (value === undefined || value === true) return value ? [flag] : [];
    const each = name === 'shape' ? [value.map((length: number | null) => length ?? '?').join()] : [value].flat();
    return each.map((one) => `${flag}=${one}`);
  });
}

function submittedLines({ shards, queued, arrayJob, mergeJob, estimate, logs }: Submitted, count: number) {
  if (estimate !== undefined) return [estimate, 'Nothing was submitted, because of --test-only.'];
  return [
    queued.length > 0 && `Already in the queue: ${counted(queued.length, 'shard')} of ${count}.`,
    arrayJob && `Submitted ${counted(shards.length, 'shard')} of ${count} as job ${arrayJob}.`,
    !arrayJob && queued.length === 0 && 'Every shard is done.',
    `The merge is job ${mergeJob}. Logs are in ${logs}.`,
  ];
}

export const slurmCommand = (program: Command): Command =>
  addOptions(
    program
      .command('slurm')
      .description('run in shards as a Slurm job array, with a merge that follows')
      .argument('[pipeline]', 'a built-in name or a YAML file (default: one is chosen for --model)')
      .argument('[sbatch-options...]', 'after --, passed on to sbatch for both jobs'),
    ['input', 'output', 'shards'],
    [...RUN_OPTIONS.filter((name) => name !== 'savePipeline'), 'print'],
  )
    .addHelpText(
      ...example('tensorprep slurm mlperf-resnet50 --input val --output out --shards 16 -- --partition=cpu --time=30'),
    )
    .action(
      async (
        first: string | undefined,
        rest: string[],
        given: PrepareOptions & Printing & { shards: number; print?: boolean },
        command: Command,
      ) => {
        const [{ submit }, { planShards }, { recipeLines }] = await Promise.all([
          import('../cluster/slurm.js'),
          import('../commands/slurm.js'),
          import('./recipe-summary.js'),
        ]);
        const { output: folder, shards: count, jobs } = given;
        const print = given.print || given.dryRun;
        const [named, sbatchOptions] = first?.startsWith('-') ? [undefined, [first, ...rest]] : [first, rest];
        const { request, choice, subset, unfinished, warnings } = await planShards(named, given, count);
        const { pipeline, processor, quantize } = request;
        const options = { ...given, processor, quantize, set: request.set?.map(({ text }) => text) };
        const words = [
          String(pipeline),
          ...wordsOf(command, options),
          ...(choice ? [`--chosen=${JSON.stringify(choice)}`] : []),
        ];
        const result = submit({ folder, subset, words, count, unfinished, jobs, sbatchOptions, print });
        result.warnings.unshift(...(choice?.warnings ?? []), ...warnings);
        printWarnings(result.warnings);
        printResult(given, { ...result, recipe: choice }, () =>
          print ? [result.script.trimEnd()] : [...recipeLines(choice), ...submittedLines(result, count)],
        );
      },
    );
