import assert from 'node:assert/strict';
import { test } from 'node:test';
import { memoryBytes } from '#dist/formats/bytes.js';
import { ROUNDINGS } from '#dist/kernels/quantize.js';
import { resizeMethods } from '#dist/kernels/resample.js';
import { Executor } from '#dist/pipeline/execute/executor.js';
import { compile } from '#dist/pipeline/execute/fuse.js';
import { openSource } from '#dist/pipeline/execute/opener.js';
import { planRecipe } from '#dist/pipeline/plan/plan.js';
import { loadPipeline } from '#dist/pipeline/recipe/load.js';
import { readRecipe } from '#dist/pipeline/recipe/recipe.js';
import { Notes } from '#dist/stages/notes.js';
import { digest } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { decode, noise, pipelineFile } from '#test/tensors.js';

const random = seeded(1);
const maybe = (stage) => (random.next() < 0.6 ? [stage] : []);
const three = (value) => [value(), value(), value()];
const geometry = () => [
  ...maybe({
    resize: {
      method: random.pick(resizeMethods),
      ...random.pick([{ shortSide: random.integer(30, 90) }, { size: [31, 77] }]),
    },
  }),
  ...maybe({ 'center-crop': { size: [random.integer(1, 30), random.integer(1, 30)] } }),
];
const values = () => [
  ...maybe({ color: { order: random.pick(['rgb', 'bgr']) } }),
  ...maybe({ normalize: { mean: three(() => random.next() * 200), std: three(() => random.next() + 0.1) } }),
  ...maybe(
    random.pick([
      { quantize: { scale: three(() => random.next() + 0.5), dtype: random.pick(['int8', 'uint8']) } },
      { cast: { dtype: random.pick(['float16', 'float64']) } },
    ]),
  ),
  ...maybe({ layout: { axes: random.pick(['chw', 'hwc', 'chw4', 'cwh', 'hcw', '1chw']) } }),
];

test('fused and unfused give the same bytes, shapes and notes, and what the plan promised', async () => {
  const picture = memoryBytes(await noise(61, 83).jpeg().toBuffer());
  for (let round = 0; round < 120; round++) {
    const trunk = [decode(), ...maybe({ color: { order: 'bgr' } }), ...geometry()];
    const outputs = {
      a: values(),
      b: values(),
      c: [{ resize: { size: 33, method: 'opencv-area' } }, ...geometry(), ...values()],
      d: [
        { normalize: { mean: three(() => random.next() * 200), std: random.pick([50, 1, 1e-3]) } },
        { layout: { axes: 'chw' } },
        {
          interpolate: { size: [random.integer(1, 40), random.integer(1, 40)], like: random.pick(['torch', 'opencv']) },
        },
        {
          quantize: {
            scale: three(() => random.next() / 20 + 0.01),
            zeroPoint: random.integer(0, 127),
            dtype: random.pick(['int8', 'uint8']),
            rounding: random.pick(ROUNDINGS),
          },
        },
      ],
    };
    const plan = await planRecipe(readRecipe(await loadPipeline(pipelineFile(trunk, { outputs })), {}));
    const cuts = (await openSource(plan.outputs[0].steps, {}, { files: { bytes: () => picture }, decoder: 'auto' }))();
    const results = [{}, {}];
    for (const fuse of [true, false]) {
      await (await Executor.create(plan, { fuse })).run(
        cuts,
        0,
        Object.keys(outputs),
        new Notes(),
        (name, { data, ...tensor }, { facts, counts }) => {
          results[Number(fuse)][name] = { ...tensor, data: digest(data), facts, counts };
        },
      );
    }
    assert.deepEqual(results[1], results[0], JSON.stringify({ trunk, outputs }));
    for (const { name, spec } of plan.outputs) {
      const { dtype, axes, shape } = results[0][name];
      assert.deepEqual(
        [dtype, axes, shape],
        [spec.dtype, spec.axes, spec.shape.map((length, i) => length ?? shape[i])],
      );
    }
  }
});

test('a stretch and the quantising after it are one operation', async () => {
  const [{ steps }] = (await planRecipe(readRecipe(await loadPipeline('mlperf-retinanet'), {}))).outputs;
  const operations = await compile(steps[0].spec, steps.slice(1), true);
  assert.deepEqual(
    operations.map(({ label }) => label),
    ['normalize + layout', 'interpolate + quantize'],
  );
});
