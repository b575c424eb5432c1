// The time of decoding and suppression beside that of inference: node bench/decoding.js [--pictures <folder>] [model...]
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { parseArgs } from 'node:util';
import { openDataset, prepare } from '#dist/index.js';
import { readModel } from '#dist/models/index.js';
import { open } from '#dist/runtimes/index.js';
import { Detector } from '#dist/tasks/detection/detector.js';
import { settleHead } from '#dist/tasks/detection/reading.js';
import { realOutputs } from '#dist/tasks/outputs.js';
import { here } from './inputs.js';
import { heading, remove, row } from './measure.js';

const YOLO11N = ['v11n_224/yolo11n_full_integer_quant_224.tflite', 'v11n_cut/model.tflite'];
/** The first round warms up the runtime and the compiler, and is not counted. */
const ROUNDS = 3;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { pictures: { type: 'string', default: here('../../shared/data/coco/images') } },
});
const paths = positionals.length > 0 ? positionals : YOLO11N.map((name) => here(`../../shared/zoo/models/${name}`));

async function timesOf(model, dataset) {
  const session = await open(model, { threads: 1 });
  const times = { inference: 0, decoding: 0, pictures: 0 };
  let detector;
  for (let round = 0; round < ROUNDS; round++) {
    for await (const { name, tensor, facts } of await openDataset(dataset)) {
      const started = performance.now();
      const raw = await session.run({ [model.inputs[0].name]: { ...tensor, shape: [1, ...tensor.shape] } });
      const inferred = performance.now();
      const outputs = realOutputs(raw, model.outputs).map((output) => ({ ...output, shape: output.shape.slice(1) }));
      const sample = { name, facts, input: tensor };
      detector ??= new Detector(settleHead({ sample, outputs, model, settings: {} }).head, {}, true);
      const ready = performance.now();
      detector.place(sample, detector.find(sample, outputs)).placedWith(detector.head.fit);
      if (round === 0) continue;
      times.decoding += performance.now() - ready;
      times.inference += inferred - started;
      times.pictures++;
    }
  }
  await session.close();
  return { ...times, head: detector.head.name };
}

heading('Model', 'Head', 'Inference', 'Decoding and NMS', 'Share');
for (const path of paths) {
  const output = mkdtempSync(join(tmpdir(), 'tensorprep-bench-'));
  try {
    await prepare('yolo-letterbox', { model: path, input: values.pictures, output });
    const { head, inference, decoding, pictures } = await timesOf(readModel(path), output);
    const each = (total) => `${(total / pictures).toFixed(2)} ms`;
    row(relative('.', path), head, each(inference), each(decoding), `${((100 * decoding) / inference).toFixed(1)}%`);
  } finally {
    remove(output);
  }
}
