// Runs one output of a prepared dataset through a model.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Manifest, readSampleTensor, type SampleRecord } from '../store/records.js';
import { type Prediction, predictionOf } from '../tasks/accuracy.js';
import { clamp } from '../tensor/rounding.js';
import { Health } from './health.js';
import { type Inference, infer } from './infer.js';
import { saveResults } from './results.js';

export interface Dataset {
  folder: string;
  manifest: Manifest;
  samples: SampleRecord[];
}

export interface Evaluation {
  health: Health;
  /** Absent where the model is no classifier. */
  predictions?: Prediction[];
}

const [AHEAD_BYTES, AHEAD_FILES] = [1 << 25, 128];

/** Files are read ahead on other threads while the model runs. A stack is read in order, which the system foresees. */
async function* tensorsOf({ folder, manifest, samples }: Dataset, output: string) {
  const reads: (Promise<Buffer | undefined> | undefined)[] = [];
  for (const [i, { name, outputs }] of samples.entries()) {
    const ahead = clamp(Math.floor(AHEAD_BYTES / outputs[output]!.bytes), 1, AHEAD_FILES);
    for (const next of samples.slice(i + reads.length, i + ahead)) {
      const { file, offset } = next.outputs[output]!;
      // A file that fails is read again in its turn, for the error.
      reads.push(offset === undefined ? readFile(join(folder, output, file)).catch(() => undefined) : undefined);
    }
    yield {
      name,
      tensor: readSampleTensor(folder, output, manifest.outputs[output]!, outputs[output]!, await reads.shift()),
    };
  }
}

export async function evaluate(
  dataset: Dataset,
  output: string,
  inference: Inference,
  onSample: () => void,
  resultsFolder?: string,
): Promise<Evaluation> {
  const { samples } = dataset;
  const health = new Health();
  const predictions: Prediction[] = [];
  let done = 0;
  for await (const results of infer(inference, tensorsOf(dataset, output))) {
    const { name, outputs } = samples[done++]!;
    health.observe(name, outputs[output]!.crc32, [...results.values()]);
    const prediction = predictionOf([...results.values()]);
    if (prediction) predictions.push(prediction);
    if (resultsFolder) saveResults(resultsFolder, name, results);
    onSample();
  }
  return { health, predictions: predictions.length === samples.length ? predictions : undefined };
}
