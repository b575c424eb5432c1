import { DataError } from '../errors.js';
import { statGiven } from '../formats/text.js';
import { type LabelOptions, labelledNames } from '../labels/labels.js';
import { readDemand } from '../models/demand.js';
import { readModel } from '../models/index.js';
import { type Accuracy, accuracyOf, type Prediction, predictionOf } from '../tasks/accuracy.js';
import { type DType, isDType } from '../tensor/dtype.js';
import { classNamer, missedThreshold } from '../verify/verify.js';
import { counted, grouped, percent, some } from '../wording.js';
import { asOutput, guessType, type Matched, matchFolder, matchLog } from './device-results.js';

const EXAMPLES = 32;

export interface ScoreOptions extends LabelOptions {
  /** The map that the device was given, another label source, or a prepared dataset. */
  labels: string;
  /** The type of the results, where the files leave it open. */
  dtype?: string;
  /** Its output gives the type. */
  model?: string;
  /** Only the first so many samples of the map were run. */
  limit?: number;
  /** What to take from the model's index to get a label. */
  labelOffset?: number;
  /** A folder that `verify --save-results` wrote. */
  against?: string;
  minTop1?: number;
}

export interface ScoreResult extends Accuracy {
  /** All of the map's, with or without a result. */
  samples: number;
  missing: number;
  missingNames: string[];
  /** Where the results hold scores rather than a class. */
  classes?: number;
  /** The samples for which device and host choose different classes. */
  disagreements?: { name: string; device: string; host: string }[];
  assumptions: string[];
  problems: string[];
  warnings: string[];
}

function predictionsOf(
  { results, assumptions }: Matched,
  highestLabel: number,
  stated: (bytes: number) => DType | undefined,
): Map<number, Prediction> {
  const predictions = new Map<number, Prediction>();
  let bare: { dtype: DType; length: number } | undefined;
  for (const [position, read] of results) {
    const result = read();
    if (result instanceof Uint8Array && !bare) {
      const examples = [...results.values()]
        .slice(0, EXAMPLES)
        .map((each) => each())
        .filter((each) => each instanceof Uint8Array && each.length === result.length) as Uint8Array[];
      const given = stated(result.length);
      bare = { dtype: given ?? guessType(examples, highestLabel), length: result.length };
      const { length } = asOutput(result, bare.dtype).data;
      assumptions.push(
        `${given ? 'Each result is' : 'From size and content, each result is assumed to be'} ${length === 1 ? 'a class' : `${grouped(length)} scores`}, as ${bare.dtype}.`,
      );
    }
    if (result instanceof Uint8Array && result.length !== bare!.length) {
      throw new DataError(
        `the result for line ${position + 1} of the map holds ${grouped(result.length)} bytes, and the first ${grouped(bare!.length)}. One is truncated.`,
      );
    }
    const prediction = predictionOf([result instanceof Uint8Array ? asOutput(result, bare!.dtype) : result]);
    if (!prediction) throw new DataError('the results are neither a vector of class scores nor a class.');
    predictions.set(position, prediction);
  }
  return predictions;
}

function typeFrom({ dtype, model }: ScoreOptions): (bytes: number) => DType | undefined {
  const stated = readDemand({ dtype }).dtype;
  const outputs = model ? readModel(model).outputs : [];
  return (bytes) => {
    const type = stated ?? outputs.find(({ sampleBytes }) => sampleBytes === bytes)?.dtype;
    if (model && !type)
      throw new DataError(
        `the results hold ${grouped(bytes)} bytes each, which no output of ${model} does. Give --dtype.`,
      );
    return type && isDType(type) ? type : undefined;
  };
}

/** Top-1 and top-5 of outputs brought back from a device. A sample without a result counts as wrong. */
export async function score(path: string, options: ScoreOptions): Promise<ScoreResult> {
  if (options.against) statGiven(options.against, 'the --against folder');
  const listed = labelledNames(options);
  const samples = listed.samples.slice(0, options.limit);
  const [names, labels] = [samples.map(({ name }) => name), samples.map(({ label }) => label)];
  const highest = labels.reduce((a, b) => Math.max(a, b));
  const matched = statGiven(path, 'the results').isDirectory()
    ? matchFolder(path, names)
    : matchLog(path, names.length);
  const { results, unmatched, assumptions } = matched;
  if (results.size === 0)
    throw new DataError(
      `${path} holds no result for a sample of ${options.labels}, such as ${names[0]}${unmatched[0] ? `; it has ${some(unmatched)}` : ''}.`,
    );

  const found = predictionsOf(matched, highest, typeFrom(options));
  const { classes } = [...found.values()][0]!;
  const predictions = names.map((_, position) => found.get(position) ?? { top: [], classes });
  const accuracy = accuracyOf(predictions, labels, options.labelOffset, false);
  const { top1, classOffset } = accuracy;
  if (classOffset === 1 && options.labelOffset === undefined)
    assumptions.push('Of the 1001 classes, the first is taken as background.');

  const missingNames = names.filter((_, position) => !found.has(position));
  const unanswered = names.filter((_, position) => found.get(position)?.top.length === 0);
  const warnings = [
    unanswered.length > 0 && `${counted(unanswered.length, 'result is', 'results are')} all NaN: ${some(unanswered)}.`,
    missingNames.length > 0 &&
      `${counted(missingNames.length, 'sample has', 'samples have')} no result, and the missing count as wrong: ${some(missingNames)}.`,
    unmatched.length > 0 &&
      `${counted(unmatched.length, 'result belongs', 'results belong')} to no sample of the map: ${some(unmatched)}.`,
    classes !== undefined &&
      highest >= classes &&
      `a label is ${highest}, and the results have only ${classes} classes.`,
    ...[classOffset - 1, classOffset + 1].map((offset) => {
      const better = accuracyOf(predictions, labels, offset, false).top1;
      return (
        better > 2 * top1 + 0.05 &&
        `the labels look off by one: top-1 would be ${percent(better)} with --label-offset ${offset}.`
      );
    }),
  ].filter((line) => line !== false);

  const nameOf = classNamer(listed.classes, classes);
  const host = options.against
    ? predictionsOf(matchFolder(options.against, names), highest, () => undefined)
    : undefined;
  if (host?.size === 0) throw new DataError(`${options.against} holds no result for these samples.`);
  const disagreements =
    host &&
    names.flatMap((name, position) => {
      const [device, own] = [found.get(position), host.get(position)].map(
        (each) => each && each.top[0]! - (each.classes === classes ? classOffset : Number(each.classes === 1001)),
      );
      return device === undefined || own === undefined || device === own
        ? []
        : [{ name, device: nameOf(device), host: nameOf(own) }];
    });
  const problems = [missedThreshold(top1, options.minTop1)].filter((line) => line !== undefined);
  return {
    samples: names.length,
    ...accuracy,
    missing: missingNames.length,
    missingNames,
    classes,
    disagreements,
    assumptions,
    problems,
    warnings,
  };
}
