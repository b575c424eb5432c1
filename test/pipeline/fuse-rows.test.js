import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Executor } from '#dist/pipeline/execute/executor.js';
import { cutsOf, runAllUnits } from '#dist/pipeline/execute/stream.js';
import { planRecipe } from '#dist/pipeline/plan/plan.js';
import { loadPipeline } from '#dist/pipeline/recipe/load.js';
import { readRecipe } from '#dist/pipeline/recipe/recipe.js';
import { copyOf } from '#dist/tensor/tensor.js';
import { seeded } from '#test/random.js';

async function outcome(plan, sample, fuse) {
  let made;
  const keep = (_, tensor, { counts }) => {
    made = { ...copyOf(tensor), counts };
  };
  await runAllUnits(plan, await Executor.create(plan, { fuse }), cutsOf(sample), keep).catch(({ message }) => {
    made = message;
  });
  return made;
}

test('a fused window has the bytes, counts and errors of the plain stages', async () => {
  const random = seeded(1);
  const flip = () => random.pick([true, false]);
  let errors = 0;
  for (let round = 0; round < 150; round++) {
    const shape = [random.integer(1, 9), random.integer(1, 21)];
    const size = random.pick([1, 1, 1, 1e4, 1e40]);
    const data = Float64Array.from({ length: shape[0] * shape[1] }, () => (random.next() - 0.3) * size);
    if (flip()) data.fill(0.1, 0, shape[1]);
    const method = random.pick(['none', 'mean', 'deviation', 'peak', 'max']);
    const stages = [
      'read-signal',
      { window: { length: shape[1] } },
      { standardize: { method, center: flip(), joint: flip(), ddof: random.integer(0, 1) } },
      { cast: { dtype: 'float32' } },
      { layout: { axes: random.pick(['ct', 'tc', 't1c']) } },
    ];
    const sample = { dtype: 'float64', shape, axes: ['channel', 'time'], data };
    const spec = { dtype: 'float64', shape: [shape[0], null], axes: sample.axes, continuous: true };
    const plan = await planRecipe(readRecipe(await loadPipeline({ name: 'windows', stages }), {}), { spec });
    const fused = await outcome(plan, sample, true);
    assert.deepEqual(fused, await outcome(plan, sample, false), JSON.stringify(stages));
    if (typeof fused === 'string') errors++;
  }
  assert.ok(errors > 0 && errors < 50, `${errors} windows overflowed`);
});
