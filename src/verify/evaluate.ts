// Runs one output of a prepared dataset through a model.
import { type Manifest, readSampleTensor, type SampleRecord } from '../datasets/prepared.js';
import { type Prediction, predictionOf } from './accuracy.js';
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

export async function evaluate(
  dataset: Dataset,
  output: string,
  inference: Inference,
  onSample: () => void,
  resultsFolder?: string,
): Promise<Evaluation> {
  const { folder, manifest, samples } = dataset;
  function* tensors() {
    for (const { name, outputs } of samples)
      yield { name, tensor: readSampleTensor(folder, output, manifest.outputs[output]!, outputs[output]!) };
  }
  const health = new Health();
  const predictions: Prediction[] = [];
  let done = 0;
  for await (const results of infer(inference, tensors())) {
    const { name, outputs } = samples[done++]!;
    health.observe(name, outputs[output]!.crc32, [...results.values()]);
    const prediction = predictionOf([...results.values()]);
    if (prediction) predictions.push(prediction);
    if (resultsFolder) saveResults(resultsFolder, name, results);
    onSample();
  }
  return { health, predictions: predictions.length === samples.length ? predictions : undefined };
}
