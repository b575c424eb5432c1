import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import { packagePath } from '../package.js';
import { shellWord } from '../wording.js';
import { addOptions } from './options.js';
import { prepareInTerminal } from './run.js';
import { type Printing, printProblems, printResult } from './terminal.js';
import { verifyInTerminal, verifyLines } from './verify.js';

export const demoCommand = (program: Command): Command =>
  addOptions(
    program.command('demo').description('prepare and verify a small picture set that ships in the package'),
    [],
    ['output', 'decoder'],
  ).action(async (options: Printing & { output?: string }) => {
    const output = options.output ?? mkdtempSync(join(tmpdir(), 'tensorprep-demo-'));
    const [pipeline, input, labels, model] = ['pipeline.yaml', 'pictures', 'val_map.txt', 'shapes.onnx'].map((name) =>
      packagePath(`demo/${name}`),
    ) as [string, string, string, string];
    const run = await prepareInTerminal(pipeline, { ...options, input, labels, model, output, target: 'mlperf' });
    if (!run) return;
    const verified = await verifyInTerminal(output, { model }, run.warnings);
    const { runLines } = await import('./run-summary.js');
    const command = (...words: string[]) => `$ tensorprep ${words.map(shellWord).join(' ')}`;
    printResult(options, { ...run, ...verified, dataset: output, model }, () => [
      command(
        'run',
        pipeline,
        '--input',
        input,
        '--labels',
        labels,
        '--model',
        model,
        '--target',
        'mlperf',
        '--output',
        output,
      ),
      ...runLines(run),
      '',
      command('verify', output, '--model', model),
      ...verifyLines(verified),
    ]);
    printProblems(verified.problems);
  });
