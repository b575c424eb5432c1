import type { Command } from 'commander';
import type { PrepareOptions } from '../index.js';
import { counted } from '../wording.js';
import { addOptions, example, RUN_OPTIONS } from './options.js';
import { type Printing, printResult, printWarnings } from './terminal.js';

const OWN_OPTIONS = ['shards', 'print', 'dryRun', 'json'];

/** The options that were given, as words again. */
function wordsOf(command: Command): string[] {
  return command.options.flatMap((option) => {
    const [name, flag] = [option.attributeName(), option.long!];
    const value = OWN_OPTIONS.includes(name) ? undefined : command.getOptionValue(name);
    if (value === undefined || value === true) return value ? [flag] : [];
    const each = name === 'shape' ? [value.map((length: number | null) => length ?? '?').join()] : [value].flat();
    return each.map((one) => `${flag}=${one}`);
  });
}

export const slurmCommand = (program: Command): Command =>
  addOptions(
    program
      .command('slurm')
      .description('run in shards as a Slurm job array, with a merge that follows')
      .argument('<pipeline>', 'a built-in name or a YAML file')
      .argument('[sbatch-options...]', 'after --, passed on to sbatch for both jobs'),
    ['input', 'output', 'shards'],
    [...RUN_OPTIONS.filter((name) => name !== 'savePipeline'), 'print'],
  )
    .addHelpText(
      ...example('tensorprep slurm mlperf-resnet50 --input val --output out --shards 16 -- --partition=cpu --time=30'),
    )
    .action(
      async (
        pipeline: string,
        sbatchOptions: string[],
        given: PrepareOptions & Printing & { shards: number; print?: boolean },
        command: Command,
      ) => {
        const { submit } = await import('../cluster/slurm.js');
        const print = given.print || given.dryRun;
        const result = await submit({
          pipeline,
          options: given,
          words: wordsOf(command),
          shards: given.shards,
          sbatchOptions,
          print,
        });
        const { shards, arrayJob, mergeJob, logs } = result;
        printWarnings(result.warnings);
        printResult(given, result, () =>
          print
            ? [result.script.trimEnd()]
            : [
                arrayJob
                  ? `Submitted ${counted(shards.length, 'shard')} of ${given.shards} as job ${arrayJob}.`
                  : 'Every shard is done.',
                `The merge is job ${mergeJob}. Logs are in ${logs}.`,
              ],
        );
      },
    );
