import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import { packagePath } from '../package.js';
import { shellWord } from '../wording.js';
import { addOptions } from './options.js';
import { prepareInTerminal, problemsOf, summaryLines } from './run.js';
import { type Printing, printProblems, printResult } from './terminal.js';

export const demoCommand = (program: Command): Command =>
  addOptions(
    program.command('demo').description('prepare and verify a small picture set that ships in the package'),
    [],
    ['output', 'decoder'],
  ).action(async (options: Printing & { output?: string }) => {
    const output = options.output ?? mkdtempSync(join(tmpdir(), 'tensorprep-demo-'));
    const model = packagePath('demo/shapes.onnx');
    const call = {
      model,
      input: packagePath('demo/pictures'),
      labels: packagePath('demo/val_map.txt'),
      classes: packagePath('demo/classes.txt'),
      quantize: 'scale=1/127',
      target: 'mlperf',
      output,
    };
    const run = await prepareInTerminal(undefined, { ...options, ...call, verify: true });
    if (!run) return;
    const { report } = await import('../report/report.js');
    const { output: page } = await report(output, { model, output: join(output, 'report.html') });
    const words = Object.entries(call).flatMap(([flag, value]) => [`--${flag}`, shellWord(value)]);
    const lines = await summaryLines(run);
    printResult(options, { ...run, ...run.verification, dataset: output, model, report: page }, () => [
      `$ tensorprep run ${words.join(' ')} --verify`,
      ...lines,
      '',
      `Open the report in a browser: ${page}`,
    ]);
    printProblems(problemsOf(run));
  });
