// The files that MLPerf Tiny's runner sends to a device, with its table of labels among them.
import { relative, sep } from 'node:path';
import { stemOf } from '../formats/file-name.js';
import { TINY_BENCHMARKS, TINY_LABELS } from '../formats/tiny-labels.js';
import { bytesOf } from '../tensor/dtype.js';
import { formatSpec, longAxes, type TensorSpec } from '../tensor/tensor.js';
import { headerless, readHeaderless } from './encodings.js';
import { refuseAipp, refuseUneven } from './refusals.js';
import type { SampleType } from './sink.js';
import type { Companion, Dataset, ListedSample, Target } from './target.js';

const benchmarkOf = ({ shape }: Pick<TensorSpec, 'shape'>) =>
  TINY_BENCHMARKS.find((benchmark) => benchmark.shape.join() === longAxes(shape).join());

/** The device takes 128 off a picture's bytes, so an int8 picture is stored with 128 added. */
const isShifted = ({ dtype, shape }: SampleType) =>
  dtype === 'int8' && longAxes(shape).length === 3 && shape.at(-1) === 3;

const withSignFlipped = (bytes: Uint8Array) => Uint8Array.from(bytes, (byte) => byte ^ 0x80);

function refuseForm(spec: TensorSpec): string | undefined {
  const { dtype, axes } = spec;
  if (axes.includes('height') && axes.includes('channel') && spec.shape.includes(3)) {
    if (!dtype.endsWith('int8'))
      return `MLPerf Tiny's pictures are bytes, and these are ${dtype}. Give the quantised --model, or --quantize raw.`;
    return axes.at(-1) === 'channel' ? undefined : "MLPerf Tiny's pictures are interleaved. Give --layout hwc.";
  }
  const benchmark = benchmarkOf(spec);
  if (!benchmark || benchmark.shape.length === 3 || benchmark.dtype === dtype) return undefined;
  const remedy = benchmark.dtype === 'int8' ? 'Give the quantised --model.' : `Give --dtype ${benchmark.dtype}.`;
  return `MLPerf Tiny's ${benchmark.name} files are ${benchmark.dtype}, and these are ${formatSpec(spec)}. ${remedy}`;
}

function* tables({ folder, subset, outputs }: Dataset, samples: Iterable<ListedSample>): Generator<Companion> {
  const pathFrom = (start: string, path: string) => relative(start, path).replaceAll(sep, '/');
  let highest = 0;
  for (const { label } of samples) {
    if (label === undefined) return;
    highest = Math.max(highest, label);
  }
  for (const output of outputs) {
    const { classes = 0, window } = benchmarkOf(output.spec) ?? {};
    const after = window ? [window.length, window.step] : [];
    function* lines() {
      for (const { files, label } of samples)
        yield [
          pathFrom(output.folder, String(files[output.name])),
          Math.max(classes, highest + 1),
          label,
          ...after,
        ].join();
    }
    const name = subset === 'val' ? TINY_LABELS : `${subset}_${TINY_LABELS}`;
    yield { path: `${pathFrom(folder, output.folder)}/${name}`, lines: lines() };
  }
}

export const mlperfTiny: Target = {
  name: 'mlperf-tiny',
  summary:
    "<stem>.bin and y_labels.csv, for MLPerf Tiny's runner. Pictures are uint8, from which the device takes 128.",
  convention: 'mlperf-tiny',
  pipelinesInPlace: { 'mlperf-anomaly': 'mlperf-anomaly-clips' },
  sink: ({ spec }) => ({
    encode: (sample) => (isShifted(sample) ? [withSignFlipped(bytesOf(sample.data))] : headerless(sample)),
    // The published table of anomalies has these names.
    stem: (name) => stemOf(name) + (benchmarkOf(spec)?.window ? '_hist_librosa' : ''),
    extension: '.bin',
  }),
  read: (stored, layout) => readHeaderless(isShifted(layout) ? withSignFlipped(stored) : stored, layout),
  companions: tables,
  refuseTensors: (spec) =>
    refuseAipp(spec) ?? refuseUneven("MLPerf Tiny's files have one size", spec) ?? refuseForm(spec),
  refuseName: (name) =>
    /[,"]/.test(name) ? `${TINY_LABELS} is split at commas, and has no quoting. Rename it.` : undefined,
};
