// Each command loads its part of the library when it runs, so that --help stays quick.

import { Command, CommanderError } from 'commander';
import { UnsettledRecipeError } from '../choose/request.js';
import { TensorprepError, UsageError } from '../errors.js';
import { version } from '../package.js';
import { shellWord } from '../wording.js';
import { calibrateCommand } from './calibrate.js';
import { checkCommand } from './check.js';
import { demoCommand } from './demo.js';
import { diffCommand } from './diff.js';
import { exportCommand } from './export.js';
import { identifyCommand } from './identify.js';
import { inspectCommand } from './inspect.js';
import { listCommand } from './list.js';
import { mapCommand } from './map.js';
import { mergeCommand } from './merge.js';
import { reportCommand } from './report.js';
import { runCommand } from './run.js';
import { scoreCommand } from './score.js';
import { slurmCommand } from './slurm.js';
import { printFailure } from './terminal.js';
import { verifyCommand } from './verify.js';

const commands = [
  runCommand,
  checkCommand,
  verifyCommand,
  inspectCommand,
  mapCommand,
  calibrateCommand,
  scoreCommand,
  diffCommand,
  identifyCommand,
  reportCommand,
  exportCommand,
  mergeCommand,
  slurmCommand,
  listCommand,
  demoCommand,
];

/** Only here is the whole command line known, into which each recipe's name and settings go. */
function withWholeCommands({ lines, recipes }: UnsettledRecipeError, [, , command = '', ...rest]: string[]): Error {
  const commandFor = (words: string[]) => ['tensorprep', command, ...words, ...rest].map(shellWord).join(' ');
  return new UnsettledRecipeError(lines, recipes, commandFor);
}

export async function main(argv: string[]): Promise<void> {
  // A reader such as `head` may close the pipe early.
  process.stdout.on('error', () => {});
  const program = new Command('tensorprep')
    .description('Prepares datasets for accelerators, with the same bytes as the reference Python.')
    .version(version)
    .addHelpText(
      'after',
      '\nStart with "tensorprep demo". Exit status: 0 success, 1 the data or model failed, 2 a wrong call.',
    )
    .configureOutput({ outputError: () => {} })
    .exitOverride();
  for (const add of commands) add(program).optionsGroup('Options:').option('--json', 'print one JSON object on stdout');

  const json = argv.includes('--json');
  try {
    await program.parseAsync(argv);
  } catch (error) {
    if (error instanceof CommanderError) {
      if (error.code.startsWith('commander.help') || error.exitCode === 0) process.exitCode = error.exitCode && 2;
      else printFailure(new UsageError(error.message.replace(/^error: /, '').split('\n')), json);
    } else if (error instanceof UnsettledRecipeError) {
      printFailure(withWholeCommands(error, argv), json, { recipes: error.recipes });
    } else if (error instanceof TensorprepError || (error instanceof Error && 'syscall' in error)) {
      printFailure(error, json);
    } else {
      throw error;
    }
  }
}
