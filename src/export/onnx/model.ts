// A model that takes pixels, held against the original on some samples.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DataError, UsageError } from '../../errors.js';
import { itemAt, zip } from '../../lists.js';
import { type Demand, demandOf, demandsOf } from '../../models/demand.js';
import { readModel } from '../../models/index.js';
import type { Model } from '../../models/model.js';
import { OnnxEditor } from '../../models/onnx/editor.js';
import { type InputAdapter, planInputAdapter } from '../../pipeline/plan/input-adapter.js';
import { UnstatedStageError } from '../../pipeline/plan/value-steps.js';
import { Inference } from '../../results/runtime/infer.js';
import { otherInputsOf, otherPorts } from '../../results/runtime/other-inputs.js';
import type { Batch } from '../../runtimes/index.js';
import { isFloat } from '../../tensor/dtype.js';
import { formatShape, lengthOf, type TensorSpec } from '../../tensor/tensor.js';
import { withSessions } from '../../workers/inference/sessions.js';
import type { Difference, ExportForm, ExportRequest, ProofSample } from '../form.js';
import { differenceOf, takenBy, valueStepsFor } from '../pixels.js';

import { addFront } from './front.js';

/** A runtime may join the new operators with the model's first ones, and so round a little differently. */
const TOLERANCE = 0.01;

function adapterFor(spec: TensorSpec, demand: Demand): InputAdapter {
  return planInputAdapter('the recipe', spec, demand, 'Give the model that the dataset was prepared for.');
}

interface Run {
  model: Model;
  demand: Demand;
  spec: TensorSpec;
  part: 'pixels' | 'tensor';
}

function outputsOf({ model, demand, spec, part }: Run, samples: readonly ProofSample[], feeds?: readonly string[]) {
  return withSessions(async (sessions) => {
    const session = await sessions.open({ model });
    const port = { input: demand.input?.name ?? '', feed: adapterFor(spec, demand) };
    const others = otherInputsOf(demand, { feed: feeds }, [], () => samples.map(({ name }) => name));
    const inference = new Inference([port], others);
    const all: Batch[] = [];
    for (const { name, [part]: tensor } of samples) {
      const outputs = await inference.run(session, [{ name, source: name, tensors: [tensor] }]);
      all.push(...itemAt(outputs, 0).values());
    }
    return all;
  }, 1);
}

async function compare(
  original: Run,
  exported: Run,
  samples: readonly ProofSample[],
  feeds?: readonly string[],
): Promise<Difference> {
  const wanted = await outputsOf(original, samples, feeds);
  const difference = differenceOf("the model's outputs", zip(wanted, await outputsOf(exported, samples, feeds)));
  if (difference.largestDifference <= TOLERANCE * difference.largestValue) return difference;
  throw new DataError(
    `the exported model's outputs differ from those of ${original.model.path} by ${difference.largestDifference}, so it was not written.`,
  );
}

function demandFor({ model: given, recipe }: ExportRequest) {
  const demand = demandsOf(given, [recipe.output]).get(recipe.output);
  if (!demand?.model || !demand.input) throw new UsageError('--to onnx needs --model, to put the recipe in front of.');
  const { model, input } = demand;
  if (model.format !== 'onnx') throw new UsageError(`--to onnx needs an ONNX model, and ${model.path} is not one.`);
  return { demand, model, input };
}

export const onnx: ExportForm<'onnx'> = {
  name: 'onnx',
  summary: 'The model with the cast, the order of colours, the normalising and the layout in front of it.',
  write(request) {
    const { demand, model, input } = demandFor(request);
    const values = valueStepsFor(request.recipe);
    const made = values.steps.at(-1)?.spec ?? values.pixels;
    // The last operator casts to the model's own float type, whichever the recipe has.
    const spec = isFloat(made.dtype) && demand.dtype && isFloat(demand.dtype) ? { ...made, dtype: demand.dtype } : made;
    const feed = adapterFor(spec, demand);
    const seen = feed.lengths[feed.axes.indexOf('channel')];
    if (seen && seen !== lengthOf(values.pixels, 'channel'))
      throw new UnstatedStageError('layout', 'the model takes a fourth channel, which pixels lack.');
    const editor = new OnnxEditor(model.path);
    const name = addFront(editor, input.name, values, feed);
    const content = editor.bytes();
    const shape = [feed.batch === undefined ? 1 : feed.batch, ...values.pixels.shape];
    const colours = values.pixels.channels?.length === 1 ? 'grey' : values.pixels.channels?.join('');
    return {
      content,
      takes: takenBy(values),
      facts: { input: { name, dtype: 'uint8', shape } },
      notes: [`Its input "${name}" takes ${colours} pixels as uint8 ${formatShape(shape)}.`],
      async prove(samples) {
        const { feed: feeds } = request.model;
        const others = otherPorts(demand).map((port) => port.name);
        if (others.length > 0 && !feeds?.length)
          return `the model also takes ${others.join(' and ')}, which --feed gives`;
        const folder = mkdtempSync(join(tmpdir(), 'tensorprep-'));
        try {
          const path = join(folder, 'exported.onnx');
          writeFileSync(path, content);
          const made = readModel(path);
          const asked = demandOf({ model: made, modelInput: name, layout: 'nhwc' });
          const exported: Run = { model: made, demand: asked, spec: values.pixels, part: 'pixels' };
          return await compare({ model, demand, spec, part: 'tensor' }, exported, samples, feeds);
        } finally {
          rmSync(folder, { recursive: true, force: true });
        }
      },
    };
  },
};
