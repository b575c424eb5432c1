// Says what a file of the wrong size probably is, and how to make the right one.
import { type DType, sizeOf } from '../tensor/dtype.js';
import { elementCount, formatShape } from '../tensor/tensor.js';
import { grouped, shellWord } from '../wording.js';
import { describeExpected, type Expectation } from './expectation.js';
import {
  alignedForms,
  couldBeAlignedFrame,
  describeReading,
  isColour,
  pictureForms,
  readingsAs,
  type SizeReading,
  type StoredForm,
  squareReadings,
} from './readings.js';

/** The options of the check that a command for the remedy repeats. */
export interface Remaking {
  model?: string;
  modelInput?: string;
  shape?: readonly (number | null)[];
  dtype?: string;
  aipp?: string;
  target?: string;
  /** The model is one for an Ascend device. */
  appliesAipp?: boolean;
}

/** Where only a byte count is known: what the model probably takes, judged by the pictures that the user has. */
export function guessWanted({ shape, sampleBytes, dtype }: Expectation, found?: SizeReading): SizeReading | undefined {
  return shape ? undefined : squareReadings(sampleBytes, dtype, found?.side)[0];
}

function formsOf({ aipp, grid, shape }: Expectation, guess: SizeReading | undefined): StoredForm[] {
  const formsAt = (width: number, height: number) => [...pictureForms(width, height), ...alignedForms(width, height)];
  if (aipp) return formsAt(aipp.source.width, aipp.source.height);
  if (!shape) return guess?.side ? formsAt(guess.side, guess.side) : [];
  const own = { form: formatShape(shape), elements: elementCount(shape) };
  if (!grid || grid.height === 1) return [own];
  const pictures = formsAt(grid.width, grid.height);
  return [
    pictures.find(({ elements }) => elements === own.elements) ?? own,
    ...pictures.filter(({ elements }) => elements !== own.elements),
  ];
}

export function remedy(
  expected: Expectation,
  given: Remaking,
  extension: string,
  guess = guessWanted(expected),
): string[] {
  const flag = (name: string, value: string | undefined) => (value ? `--${name} ${shellWord(value)}` : '');
  const onDevice = expected.aipp || given.aipp || guess?.yuv;
  const lengths = given.shape?.map((length) => length ?? 1).join();
  const guessed =
    guess?.side && isColour(guess)
      ? onDevice
        ? `1,${guess.side},${guess.side},3`
        : `1,3,${guess.side},${guess.side}`
      : undefined;
  const target =
    given.target ?? (onDevice || given.appliesAipp ? 'ais-bench' : extension === '.bin' ? 'raw' : undefined);
  const signal = expected.shape && !expected.aipp && (expected.grid?.height ?? 1) === 1;
  const command = (...recipe: string[]) =>
    [
      `tensorprep run ${onDevice ? 'ascend-aipp' : signal ? 'array' : 'torchvision-imagenet'}`,
      ...recipe,
      flag('target', target),
      `--input <${signal ? 'original-arrays' : 'pictures'}> --output <folder>`,
    ]
      .filter(Boolean)
      .join(' ');
  const shape = flag('shape', lengths ?? guessed);
  const wantsPixels =
    'The model normalises on the device, so it wants raw pixels. Make the files again from the pictures';
  if (onDevice && !given.aipp && !given.model) {
    return [
      `${wantsPixels}. The .om states their format:`,
      command('--model <model.om>'),
      'Without the .om, give the config that ATC was given, and the shape:',
      command('--aipp aipp.cfg', shape),
    ];
  }
  const stated = [flag('aipp', given.aipp), flag('model', given.model), flag('model-input', given.modelInput), shape];
  if (onDevice) return [`${wantsPixels}:`, command(...stated)];
  return [
    signal
      ? 'Make the files again:'
      : 'Make the files again from the pictures, with the pipeline that the model was trained with ("tensorprep list"):',
    command(...stated, given.model ? '' : flag('dtype', expected.dtype ?? guess?.dtype)),
  ];
}

/** `known` is the type that a header states or the content shows. */
export function explainSize(
  bytes: number,
  expected: Expectation,
  known: DType | undefined,
  given: Remaking,
  extension: string,
): string[] {
  const { origin, sampleBytes, batch } = expected;
  const guess = guessWanted(expected, squareReadings(bytes, known)[0]);
  const forms = formsOf(expected, guess);
  const wanted =
    describeExpected(expected) ?? (guess && `probably ${describeReading(guess).replace(' (uint8)', ', uint8')}`);
  const whole = batch > 1 ? ` per sample, ${grouped(sampleBytes * batch)} for its batch of ${batch}` : '';
  const lines = [
    `holds ${grouped(bytes)} bytes; ${origin} takes ${grouped(sampleBytes)}${whole}${wanted ? ` (${wanted})` : ''}.`,
  ];

  const sameSize = readingsAs(bytes, forms, known);
  const isPicture = !expected.shape || expected.aipp || (expected.grid?.height ?? 1) > 1;
  const [other] = isPicture ? squareReadings(bytes, known) : [];
  const ownBatch = sameSize.find(({ form }) => form === forms[0]?.form);
  const single = sameSize.find((each) => each.count === 1 && isColour(each));
  const best =
    single ??
    (bytes % sampleBytes === 0 ? sameSize.find(({ count }) => count === bytes / sampleBytes && known) : undefined) ??
    ownBatch;
  const reading = best ?? (other && isColour(other) ? other : (sameSize.find(({ count }) => count === 1) ?? other));
  if (reading) {
    const alternative = known
      ? undefined
      : readingsAs(bytes, forms.slice(0, 1)).find((each) => each.dtype !== reading.dtype);
    const evidence = known
      ? `, and the content is ${sizeOf(known) === 1 ? '8-bit' : known}`
      : alternative
        ? `, or ${describeReading(alternative)}`
        : '';
    const resolution =
      forms.length > 0 && !forms.some(({ form }) => form === reading.form) ? ' That is another resolution.' : '';
    lines.push(`${grouped(bytes)} is ${describeReading(reading)}${evidence}.${resolution}`);
  } else if (bytes % sampleBytes === 0) {
    lines.push(`That is a whole batch of ${grouped(bytes / sampleBytes)} samples in one file.`);
  }
  const frame = !reading && isPicture && known === 'uint8' && expected.dtype !== 'uint8' && couldBeAlignedFrame(bytes);
  if (frame) lines.push('The content is 8-bit, and the size is that of an NV12 frame aligned to 128 by 16.');
  if (
    bytes < sampleBytes &&
    !frame &&
    (!reading || (reading.dtype === expected.dtype && reading !== single && !isColour(reading)))
  ) {
    lines.push(
      `It ${reading ? 'may also be' : 'is probably'} truncated: ${grouped(sampleBytes - bytes)} bytes are missing.`,
    );
  }
  if (bytes < sampleBytes * batch && (sampleBytes * batch) % bytes === 0) {
    lines.push(
      `ais_bench would not object: it would join ${grouped((sampleBytes * batch) / bytes)} such files into one input, in silence.`,
    );
  }
  return [...lines, ...remedy(expected, given, extension, guess)];
}
