import { join } from 'node:path';
import { stemOf } from '../formats/file-name.js';
import { byteCount } from '../tensor/tensor.js';
import { shellWord } from '../wording.js';
import { headerless, readHeaderless } from './encodings.js';
import { refuseUneven, unfedInputs } from './refusals.js';
import { fixedBatchOf, hasBatchAxis } from './shapes.js';
import type { Sink, SinkSpec } from './sink.js';
import { type Dataset, type DatasetOutput, feedsOf, type Target } from './target.js';
import { readTrtexecResults } from './trtexec.js';

const batchFile = (subset: string, index: number) => `${subset}_${String(index).padStart(6, '0')}.bin`;

function sink({ batch, spec }: SinkSpec): Sink {
  if (batch === undefined) return { encode: headerless, stem: stemOf, extension: '.bin' };
  return {
    encode: headerless,
    variant: `--batch ${batch}`,
    size: batch,
    evenSized: true,
    file: ({ subset, index }) => batchFile(subset, index),
    // trtexec wants a whole batch, so zeros fill up the last one.
    tail: ({ count }) => new Uint8Array((batch - count) * (byteCount(spec) ?? 0)),
  };
}

function refuseBatch(output: SinkSpec): string | undefined {
  const { batch, spec } = output;
  if (batch === undefined) return undefined;
  const wanted = hasBatchAxis(output) ? (fixedBatchOf(output) ?? batch) : 1;
  if (wanted !== batch) return `--batch ${batch} contradicts the model, which takes batches of ${wanted}.`;
  return refuseUneven('the samples of a batch have one size', spec);
}

function* warnings(dataset: Dataset): Generator<string> {
  const [first] = dataset.outputs;
  const wanted = fixedBatchOf(first) ?? 1;
  if (first.batch !== undefined) yield* unfedInputs(dataset);
  else if (wanted > 1) {
    yield `the model takes batches of ${wanted}, and each file holds one sample. For trtexec, which reads a whole batch from one file, add --batch ${wanted}.`;
  }
}

function usage(dataset: Dataset): string | undefined {
  const { model, subset, outputs } = dataset;
  if (outputs[0].batch === undefined) return undefined;
  const fed = feedsOf(dataset) ?? [outputs[0]];
  const quoted = (name = 'input') => (name.includes(':') ? `'${name}'` : name);
  const byInput = (text: (output: DatasetOutput) => string) =>
    fed.map((output) => `${quoted(output.input?.name)}:${text(output)}`).join(',');
  const words = [`--onnx=${model?.path.endsWith('.onnx') ? model.path : 'model.onnx'}`];
  if (fed.some(({ input }) => input?.shape?.includes(null))) {
    words.push(
      `--shapes=${byInput((output) => [hasBatchAxis(output) ? [output.batch] : [], output.spec.shape].flat().join('x'))}`,
    );
  }
  words.push(`--loadInputs=${byInput(({ folder }) => join(folder, batchFile(subset, 0)))}`);
  return `trtexec ${words.map(shellWord).join(' ')}`;
}

export const raw: Target<'raw'> = {
  name: 'raw',
  summary: '<stem>.bin, headerless. With --batch, whole batches for trtexec, of which zeros fill up the last.',
  convention: 'raw',
  batches: true,
  sink,
  read: readHeaderless,
  readResults: readTrtexecResults,
  refuseDataset: ({ outputs }) => outputs.map(refuseBatch).find(Boolean),
  warnings,
  usage,
};
