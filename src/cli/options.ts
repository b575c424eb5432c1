// An option means the same in every command that has it, so each is defined once.

import { type Command, InvalidArgumentError, Option } from 'commander';
import { UsageError } from '../errors.js';
import { printWarnings } from './terminal.js';

function wholeNumber(least: number) {
  return (text: string): number => {
    const value = /^(\d+|\d{1,3}(,\d{3})+)$/.test(text) ? Number(text.replaceAll(',', '')) : -1;
    if (value < least) throw new InvalidArgumentError(`Expected a whole number from ${least}.`);
    return value;
  };
}

function shape(text: string): (number | null)[] {
  const words = text.replace(/[[\]()\s]/g, '').split(/[,x]/i);
  if (words.length < 2 || !words.every((word) => /^([1-9]\d*|\?|-1|n)$/i.test(word))) {
    throw new InvalidArgumentError('Expected lengths with the batch axis first, such as 1,3,224,224.');
  }
  return words.map((word) => (Number(word) > 0 ? Number(word) : null));
}

function lengths(text: string): number[] {
  const words = text.replace(/[[\]()\s]/g, '').split(/[,x]/i);
  if (!words.every((word) => /^[1-9]\d*$/.test(word)))
    throw new InvalidArgumentError('Expected the lengths of one sample, such as 28,28.');
  return words.map(Number);
}

/** 640x480 is not taken, because people write that with the width first. */
function frameSize(text: string): number[] {
  if (!/^[1-9]\d*, ?[1-9]\d*$/.test(text))
    throw new InvalidArgumentError('Expected the height, a comma and the width, such as 480,640.');
  return text.split(',').map(Number);
}

function fraction(text: string): number {
  const value = text.endsWith('%') ? Number(text.slice(0, -1)) / 100 : Number(text);
  if (text.trim() === '' || !(value >= 0 && value <= 1))
    throw new InvalidArgumentError('Expected a fraction such as 0.757, or 75.7%.');
  return value;
}

function offset(text: string): number {
  if (!/^[+-]?\d+$/.test(text)) throw new InvalidArgumentError('Expected a whole number, such as 1 or -1.');
  return Number(text);
}

function shard(text: string): { index: number; count: number } {
  const [, index, count] = /^(\d+)\/(\d+)$/.exec(text) ?? [];
  if (!count) throw new InvalidArgumentError('Expected i/n, such as 0/4.');
  return { index: Number(index), count: Number(count) };
}

const repeated = (text: string, earlier: string[] = []) => [...earlier, text];
const commaList = (text: string, earlier: string[] = []) => [
  ...earlier,
  ...text
    .split(',')
    .map((word) => word.trim())
    .filter(Boolean),
];

type Definition = [flags: string, description: string, parse?: (text: string, earlier?: string[]) => unknown];

const groups = {
  Samples: {
    input: ['--input <path...>', 'folders, files, zips, tars, WebDataset shards or Parquet files'],
    labels: [
      '--labels <source>',
      "a val_map or table, folders (one per class), COCO, YOLO or VOC labels, a folder of masks, ImageNet's devkit or none; for a stack, key:y or column:-1",
    ],
    labelColumn: ['--label-column <name>', 'which column of the label table holds the labels'],
    classes: ['--classes <file>', "the classes in the model's order, one per line or as JSON"],
    select: ['--select <file>', 'take only the sources that this file lists, in its order'],
    limit: ['--limit <n>', 'take only the first n', wholeNumber(1)],
    sample: ['--sample <n>', 'draw n sources, evenly from the classes', wholeNumber(1)],
    seed: ['--seed <n>', 'for --sample (default: 0)', wholeNumber(0)],
    dataset: ['--dataset <dir>', 'the prepared dataset that the device was given'],
    tensor: ['--tensor <path>', 'a file or folder of tensors that were made from the input'],
    labelOffset: ['--label-offset <n>', "what to take from the model's index to get a label", offset],
    key: ['--key <name>', 'which array of an npz, HDF5 or MAT file'],
    inputAxes: ['--input-axes <names>', "a name for each of an array's axes, such as sample,time,channel", commaList],
    inputShape: ['--input-shape <lengths>', 'the shape of one sample in a flat row or a headerless file', lengths],
  },
  Model: {
    model: ['--model <file>', 'the model whose input the tensors must fit'],
    modelInput: ['--model-input <name>', 'which input, where the model has several'],
    carry: [
      '--carry <output=input>',
      "feeds a streaming model's output to that input at the next window; repeatable",
      repeated,
    ],
    feed: [
      '--feed <name=source>',
      "another of the model's inputs: an npy file or stack, a folder of them, a number, key:name or column:name",
      repeated,
    ],
    shape: [
      '--shape <lengths>',
      "such as 1,3,224,224, with the batch axis; alone, or to fill a model's dynamic axes",
      shape,
    ],
    dtype: ['--dtype <type>', "the values' type, such as float16"],
    layout: ['--layout <axes>', "the order of the input's axes, such as nhwc, where their lengths do not tell"],
    aipp: ['--aipp <cfg>', 'the Ascend AIPP config (default: the one inside an .om)'],
    bytes: ['--bytes <n>', "the size of the model's input, as a harness's log gives it", wholeNumber(1)],
    runtime: [
      '--runtime <name>',
      'onnxruntime, litert, litert-native or openvino (default: the first that can run the model)',
    ],
    device: ['--device <name>', "cpu (default), webgpu, cuda, tensorrt, coreml, dml, or one of OpenVINO's names"],
    batch: ['--batch <n>', 'how many samples make one input of the model', wholeNumber(1)],
  },
  Recipe: {
    set: ['--set <setting>', '[output.]stage.option=value, or task.setting=value; repeat for more', repeated],
    quantize: ['--quantize <how>', 'model, raw, or scale=S,zero-point=Z'],
    processor: ['--processor <json>', "for huggingface: a preprocessor_config.json, or timm's config.json"],
    assume: ['--assume', 'where no pipeline is named and nothing settles the recipe, take the likeliest'],
    savePipeline: ['--save-pipeline <yaml>', 'write the pipeline with every choice made'],
  },
  Scoring: {
    verify: ['--verify', 'then run every sample through the model, and score it'],
    task: ['--task <name>', 'what the model does, such as detection (default: worked out)'],
    min: ['--min <metric=value>', 'exit with 1 if the metric is lower; repeat for more', repeated],
    max: ['--max <metric=value>', 'exit with 1 if the metric is higher; repeat for more', repeated],
    minTop1: ['--min-top1 <fraction>', 'exit with 1 below this top-1 accuracy', fraction],
    against: ['--against <path>', 'another model, or saved results, to compare with; repeat for more', repeated],
    layers: [
      '--layers',
      'find the layers that a quantised ONNX model loses its accuracy in, or what float16 cannot hold',
    ],
    runner: [
      '--runner <command>',
      'get the outputs from your own command, with {output} and {input}, {inputs} or {list}',
    ],
    timeout: [
      '--timeout <seconds>',
      'how long one call of --runner may take (default: 600, and 10 for each further sample)',
      Number,
    ],
    saveResults: ['--save-results <dir>', "keep the model's outputs, as npy files named after the samples"],
    savePredictions: ['--save-predictions <path>', "keep the predictions, in the task's usual format"],
  },
  Calibration: {
    statistics: ['--statistics', "find each channel's mean and deviation, instead of a scale"],
    method: ['--method <name>', 'minmax, percentile or entropy (default: the one with the best signal-to-noise ratio)'],
    symmetric: ['--symmetric', 'a zero point in the middle (default for int8)'],
    asymmetric: ['--asymmetric', 'a zero point that fits the range (default for uint8)'],
    perChannel: ['--per-channel', 'a scale for each channel'],
    percentile: ['--percentile <p>', 'the share of values that the percentile method keeps (default: 99.99)', Number],
  },
  Export: {
    to: ['--to <form>', 'python, c, onnx, aipp or rknn'],
    sourceSize: ['--source-size <height,width>', "for c: the frames' size, such as 480,640", frameSize],
    pixelFormat: [
      '--pixel-format <name>',
      'for aipp: RGB888_U8 (default), XRGB8888_U8, YUV420SP_U8 (NV12) or YUV400_U8',
    ],
    colorMatrix: [
      '--color-matrix <name>',
      'for NV12: bt601-full (default), bt601-limited, bt709-full or bt709-limited',
    ],
  },
  Files: {
    output: ['--output <path>', 'where to write'],
    emit: ['--emit <a,b>', 'which outputs', commaList],
    target: ['--target <name>', 'whose conventions the files follow (see "tensorprep list"; default: npy)'],
    subset: ['--subset <name>', 'which map: cal for cal_map.txt (default: val)'],
    overwrite: ['--overwrite', 'replace what an earlier run wrote for these outputs'],
  },
  Running: {
    jobs: ['--jobs <n>', 'worker threads (default: one for each core)', wholeNumber(1)],
    decoder: ['--decoder <name>', 'auto, or sharp to go without the fast lanes for JPEG and PNG'],
    maxFailed: ['--max-failed <n>', 'go on without up to n sources that fail (default: 0)', wholeNumber(0)],
    shard: ['--shard <i/n>', 'do only share i of n, from 0; merge then writes the map', shard],
    shards: ['--shards <n>', 'how many array tasks share the work', wholeNumber(1)],
    print: ['--print', 'print the batch script, and submit nothing'],
    profile: ['--profile', 'show the time by stage'],
    dryRun: ['--dry-run', 'show the plan and write no tensor'],
    full: ['--full', 'read every value of every file'],
  },
} satisfies Record<string, Record<string, Definition>>;

export type OptionName = { [Group in keyof typeof groups]: keyof (typeof groups)[Group] }[keyof typeof groups];

/** As in most commands, the last value counts. But a second --model is more often a mistake than a correction. */
function warnIfRepeated(command: Command, option: Option): void {
  let earlier: string | undefined;
  command.on(`option:${option.name()}`, (value: string) => {
    if (earlier !== undefined && earlier !== value)
      printWarnings([
        `${option.long} takes one value and was given "${earlier}" and "${value}". The last one is used.`,
      ]);
    earlier = value;
  });
}

export function addOptions(command: Command, required: OptionName[], optional: OptionName[]): Command {
  for (const [group, definitions] of Object.entries<Record<string, Definition>>(groups)) {
    for (const [name, [flags, description, parse]] of Object.entries(definitions) as [OptionName, Definition][]) {
      if (!required.includes(name) && !optional.includes(name)) continue;
      const option = new Option(flags, description).helpGroup(`${group}:`).makeOptionMandatory(required.includes(name));
      command.addOption(parse ? option.argParser((text, earlier) => parse(text, earlier as string[])) : option);
      if (option.required && !option.variadic && parse !== repeated && parse !== commaList)
        warnIfRepeated(command, option);
    }
  }
  return command;
}

export const example = (...lines: string[]): ['after', string] => [
  'after',
  `\nExample:\n${lines.map((line) => `  ${line}`).join('\n')}`,
];

export const SAMPLE_OPTIONS: OptionName[] = [
  'labels',
  'labelColumn',
  'task',
  'classes',
  'select',
  'limit',
  'sample',
  'seed',
];
/** All that decide a run's plan. */
export const RECIPE_OPTIONS: OptionName[] = [
  'key',
  'inputAxes',
  'inputShape',
  'model',
  'modelInput',
  'shape',
  'dtype',
  'layout',
  'aipp',
  'set',
  'processor',
  'assume',
  'savePipeline',
  'emit',
];

export const RUN_OPTIONS: OptionName[] = [
  ...SAMPLE_OPTIONS,
  ...RECIPE_OPTIONS,
  'feed',
  'carry',
  'batch',
  'runtime',
  'device',
  'quantize',
  'target',
  'subset',
  'jobs',
  'decoder',
  'maxFailed',
  'dryRun',
  'profile',
];

/** For a command that works on one output of a dataset. */
export function withOneOutput<Options extends object>(
  options: Options & { emit?: string[] },
): Omit<Options, 'emit'> & { emit?: string } {
  const { emit, ...others } = options;
  if (emit && emit.length !== 1) throw new UsageError('this command works on one output: give --emit one name.');
  return { ...others, emit: emit?.[0] };
}
