import type { Command } from 'commander';
import type { CalibrateOptions } from '../index.js';
import { counted, figure, percent } from '../wording.js';
import { addOptions, example, RECIPE_OPTIONS, SAMPLE_OPTIONS } from './options.js';
import { progressBar } from './progress.js';
import { type Printing, printResult, table } from './terminal.js';

export const calibrateCommand = (program: Command): Command =>
  addOptions(
    program
      .command('calibrate')
      .description('find a scale and zero point')
      .argument('<pipeline>', 'a built-in name or a YAML file'),
    ['input'],
    [...SAMPLE_OPTIONS, ...RECIPE_OPTIONS, 'method', 'symmetric', 'asymmetric', 'perChannel', 'percentile'],
  )
    .addHelpText(
      ...example('tensorprep calibrate torchvision-imagenet --input val --sample 500 --save-pipeline int8.yaml'),
    )
    .action(async (pipeline: string, options: CalibrateOptions & Printing & { asymmetric?: boolean }) => {
      const [{ calibrate }, bar] = await Promise.all([import('../calibrate/calibrate.js'), progressBar()]);
      const symmetric = options.asymmetric ? false : options.symmetric;
      const result = await calibrate(pipeline, { ...options, symmetric, onProgress: bar.update }).finally(bar.stop);
      const { samples, min, max, dtype, method, scale, zeroPoint } = result;
      const rows = result.methods.map((each) => [
        each.method,
        each.scale.join(' '),
        each.zeroPoint.join(' '),
        percent(each.clipped, 3),
        each.snr === null ? 'exact' : `${each.snr.toFixed(1)} dB`,
      ]);
      printResult(options, result, () => [
        `${counted(samples, 'sample')}, with values from ${figure(min)} to ${figure(max)}. For ${result.symmetric ? 'symmetric' : 'asymmetric'} ${dtype}:`,
        ...table([['method', 'scale', 'zero point', 'clipped', 'signal-to-noise'], ...rows]),
        `Chose ${method}${options.method ? '' : ', for its signal-to-noise ratio'}: --quantize scale=${scale},zero-point=${zeroPoint},dtype=${dtype}`,
        options.savePipeline && `Wrote ${options.savePipeline}.`,
      ]);
    });
