import type { Command } from 'commander';
import type { CalibrateOptions, CalibrateResult, StatisticsResult } from '../calibrate/calibrate.js';
import { zip } from '../lists.js';
import { counted, figure, percent } from '../wording.js';
import { addOptions, example, RECIPE_OPTIONS, SAMPLE_OPTIONS } from './options.js';
import { progressBar } from './progress.js';
import { type Printing, printResult, printWarnings, table } from './terminal.js';

function scaleLines(result: CalibrateResult, stated: boolean): string[] {
  const { samples, min, max, dtype, method, scale, zeroPoint } = result;
  const rows = result.methods.map((each) => [
    each.method,
    each.scale.join(' '),
    each.zeroPoint.join(' '),
    percent(each.clipped, 3),
    each.snr === null ? 'exact' : `${each.snr.toFixed(1)} dB`,
  ]);
  return [
    `${counted(samples, 'sample')}, with values from ${figure(min)} to ${figure(max)}. For ${result.symmetric ? 'symmetric' : 'asymmetric'} ${dtype}:`,
    ...table([['method', 'scale', 'zero point', 'clipped', 'signal-to-noise'], ...rows]),
    `Chose ${method}${stated ? '' : ', for its signal-to-noise ratio'}: --quantize scale=${scale},zero-point=${zeroPoint},dtype=${dtype}`,
  ];
}

function statisticsLines({ samples, mean, std, channels }: StatisticsResult): string[] {
  const rows = zip(mean, std).map((pair, i) => [channels?.[i] ?? String(i), ...pair.map(figure)]);
  return [
    `Over ${counted(samples, 'sample')}:`,
    ...table([['channel', 'mean', 'deviation'], ...rows]),
    `To apply them: --set normalize.mean=${mean.map(figure)} --set normalize.std=${std.map((value) => figure(value || 1))}`,
  ];
}

type Flags = CalibrateOptions & Printing & { set?: string[]; asymmetric?: boolean; statistics?: boolean };

/** Without a pipeline's name, chooses one as `run` does. */
async function settled(named: string | undefined, flags: Flags) {
  if (named !== undefined) return { pipeline: named, lines: [] };
  const [{ chooseRecipe }, { recipeLines }, bar] = await Promise.all([
    import('../commands/choose.js'),
    import('./recipe-summary.js'),
    progressBar(),
  ]);
  const choice = await chooseRecipe({ ...flags, onProgress: bar.update }).finally(bar.stop);
  printWarnings(choice.warnings ?? []);
  const given = { set: [...(choice.set ?? []), ...(flags.set ?? [])], processor: flags.processor ?? choice.processor };
  return { pipeline: choice.name, given, lines: recipeLines(choice) };
}

export const calibrateCommand = (program: Command): Command =>
  addOptions(
    program
      .command('calibrate')
      .description("find a scale and zero point, or a dataset's mean and deviation")
      .argument('[pipeline]', 'a built-in name or a YAML file (default: one is chosen for --model)'),
    ['input'],
    [
      ...SAMPLE_OPTIONS,
      ...RECIPE_OPTIONS,
      'statistics',
      'method',
      'symmetric',
      'asymmetric',
      'perChannel',
      'percentile',
    ],
  )
    .addHelpText(
      ...example('tensorprep calibrate torchvision-imagenet --input val --sample 500 --save-pipeline int8.yaml'),
    )
    .action(async (named: string | undefined, flags: Flags) => {
      const [{ calibrate }, bar] = await Promise.all([import('../calibrate/calibrate.js'), progressBar()]);
      const { pipeline, given, lines } = await settled(named, flags);
      const options = {
        ...flags,
        ...given,
        symmetric: flags.asymmetric ? false : flags.symmetric,
        onProgress: bar.update,
      };
      const saved = flags.savePipeline && `Wrote ${flags.savePipeline}.`;
      if (flags.statistics) {
        const result = await calibrate(pipeline, { ...options, statistics: true }).finally(bar.stop);
        printWarnings(result.warnings);
        printResult(flags, result, () => [...lines, ...statisticsLines(result), saved]);
      } else {
        const result = await calibrate(pipeline, options).finally(bar.stop);
        printResult(flags, result, () => [...lines, ...scaleLines(result, Boolean(flags.method)), saved]);
      }
    });
