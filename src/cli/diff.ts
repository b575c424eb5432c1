import type { Command } from 'commander';
import type { DiffOptions, DiffResult } from '../index.js';
import { counted, figure, grouped, percent, some } from '../wording.js';
import { addOptions, example, withOneOutput } from './options.js';
import { type Printing, printResult } from './terminal.js';

function diffLines(result: DiffResult, a: string, b: string) {
  const { pairs, differing, differingValues, maxDifference, meanDifference, causes, analysed, onlyInA, onlyInB } =
    result;
  const only = (names: string[], side: string) => names.length > 0 && `Only in ${side}: ${some(names)}.`;
  return [
    differing === 0
      ? `${result.equal ? 'Equal' : 'Equal where paired'}: ${counted(pairs, 'pair')} of tensors.`
      : `Different: ${grouped(differing)} of ${counted(pairs, 'pair')} of tensors.`,
    maxDifference > 0 &&
      `${percent(differingValues)} of the values differ, by up to ${figure(maxDifference)}; the mean difference is ${figure(meanDifference)}.`,
    ...causes.map(
      ({ message, count, files }) =>
        `Likely cause: ${message}.\n  In ${count} of the ${analysed} examined: ${some(files)}`,
    ),
    only(onlyInA, a),
    only(onlyInB, b),
  ];
}

export const diffCommand = (program: Command): Command =>
  addOptions(
    program
      .command('diff')
      .description('say whether and why two tensor files or folders differ')
      .argument('<a>')
      .argument('<b>'),
    [],
    ['shape', 'dtype', 'emit'],
  )
    .addHelpText(...example('tensorprep diff ours/tensors theirs'))
    .action(async (a: string, b: string, options: Omit<DiffOptions, 'emit'> & Printing) => {
      const { diff } = await import('../diagnose/diff.js');
      const result = await diff(a, b, withOneOutput(options));
      printResult(options, result, () => diffLines(result, a, b));
      if (!result.equal) process.exitCode = 1;
    });
