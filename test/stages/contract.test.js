// What every built-in stage promises. A new stage joins by being in its folder's index, with an `example` if it needs options.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import sharp from 'sharp';
import { TensorprepError } from '#dist/errors.js';
import { planInputs } from '#dist/inputs/inputs.js';
import { bytesAt, copyIn } from '#dist/kernels/memory.js';
import { inTurn } from '#dist/kernels/turns.js';
import { Executor } from '#dist/pipeline/execute/executor.js';
import { collect, runnerOf, withCuts } from '#dist/pipeline/execute/stream.js';
import { pipelineText } from '#dist/pipeline/plan/save.js';
import { builtInStages } from '#dist/stages/index.js';
import { Notes } from '#dist/stages/notes.js';
import { ROLES } from '#dist/stages/stage.js';
import { bytesOf, holds, toNumbers, viewAs } from '#dist/tensor/dtype.js';
import { copyOf, elementCount } from '#dist/tensor/tensor.js';
import { assertPlaced, ruler } from '#test/placement.js';
import { seeded } from '#test/random.js';
import { file } from '#test/scratch.js';
import { decode, npyBytes } from '#test/tensors.js';

const random = seeded(1);
const png = await sharp(ruler(37, 45).data, { raw: { height: 37, width: 45, channels: 3 } })
  .png()
  .toBuffer();
const values = Array.from({ length: 600 }, () => random.next() * 20 - 10);
const inputs = { picture: file('ruler.png', png), signal: file('noise.npy', npyBytes('float64', [200, 3], values)) };
inputs.array = inputs.signal;

const readSignal = { 'read-signal': { sampleRate: 100, channels: ['E', 'N', 'Z'] } };
const window = { window: { length: 40 } };
const stageOf = (entry) => builtInStages.get(typeof entry === 'string' ? entry : Object.keys(entry)[0]);

/** The pipelines in which the stage could stand: on a picture, on a whole recording, and on a window. */
function pipelinesFor(stage) {
  const { options = {}, after = [] } = stage.example ?? {};
  const own = [...after, { [stage.name]: options }];
  if (stage.reads === 'picture') return [[decode()]];
  const starts = stageOf(own[0]).reads ? [[]] : [[decode()], [readSignal], [readSignal, window]];
  return starts.flatMap((start) => [
    [...start, ...own],
    [...start, ...own, window],
  ]);
}

const planned = (pipeline, stages) => planInputs(pipeline, { input: inputs[stageOf(stages[0]).reads] });

async function casesFor(stage) {
  const [cases, refusals] = [[], []];
  for (const stages of pipelinesFor(stage)) {
    try {
      const { plan, sources } = await planned({ name: 'example', stages }, stages);
      cases.push({ stages, plan, source: sources[0] });
    } catch (error) {
      if (!(error instanceof TensorprepError)) throw error;
      refusals.push(error.message);
    }
  }
  assert.ok(cases.length > 0, `${stage.name} needs an example that a pipeline accepts:\n${refusals.join('\n')}`);
  return cases;
}

/** What the last stage of a plan gets, in kernel memory, where a stage might be tempted to work in place. */
async function withInput({ plan, source }, use) {
  const [output] = plan.outputs;
  const steps = output.steps.slice(0, -1);
  const [given] = await (await runnerOf({ ...plan, outputs: [{ ...output, steps }] }))(source);
  return inTurn(() => {
    const data = viewAs(given.dtype, bytesAt(copyIn(given.data), given.data.byteLength));
    const context = new Notes().contextFor(steps.at(-1).spec);
    return use({ ...given, data }, output.steps.at(-1).options, context);
  });
}

for (const stage of builtInStages.values()) {
  describe(stage.name, () => {
    const forEachCase = (check) => async () => {
      for (const each of await casesFor(stage)) await check(each);
    };

    test('says what it is for, and what each option does', () => {
      assert.match(stage.summary, /^[A-Z].*\.$/);
      assert.ok([undefined, ...ROLES].includes(stage.role));
      for (const [name, schema] of Object.entries(stage.options.shape)) assert.ok(schema.description, name);
    });

    test(
      'gives what describe promises, whether fused or not',
      forEachCase(async ({ plan, source }) => {
        const [{ spec }] = plan.outputs;
        const results = await (await runnerOf(plan))(source);
        assert.ok(results.length > 0);
        for (const { dtype, axes, shape, data } of results) {
          assert.deepEqual(
            [dtype, axes, shape],
            [spec.dtype, [...spec.axes], spec.shape.map((length, i) => length ?? shape[i])],
          );
          assert.ok(holds(data, dtype) && data.length === elementCount(shape));
        }
        const unfused = await Executor.create(plan, { fuse: false });
        assert.deepEqual(
          await withCuts(plan.outputs[0].steps, source, (cuts) => collect(plan, unfused, cuts)),
          results,
        );
      }),
    );

    test(
      'keeps its options when saved',
      forEachCase(async ({ plan, stages }) => {
        const saved = file('saved.yaml', pipelineText(plan, 'saved.yaml'));
        assert.deepEqual((await planned(saved, stages)).plan.outputs, plan.outputs);
      }),
    );

    const onSamples = (check) =>
      forEachCase((each) => (each.plan.outputs[0].steps.at(-1).stage === stage.name ? check(each) : undefined));

    if (stage.apply) {
      test(
        'leaves its input untouched',
        onSamples((each) =>
          withInput(each, async (input, options, context) => {
            const before = copyOf(input);
            await stage.apply(input, options, context);
            assert.deepEqual(bytesOf(copyOf(input).data), bytesOf(before.data));
            assert.deepEqual([input.shape, input.axes], [before.shape, before.axes]);
          }),
        ),
      );
    }

    if (stage.invert) {
      test(
        'can be undone, for display',
        onSamples((each) =>
          withInput(each, async (input, options, context) => {
            const { data, dtype } = stage.invert(await stage.apply(input, options, context), options);
            const back = toNumbers(data, dtype);
            assert.ok(toNumbers(input.data, input.dtype).every((value, i) => Math.abs(value - back[i]) <= 1));
          }),
        ),
      );
    }

    if (stage.role === 'geometry' && stage.apply) {
      test(
        'says where it moves pixels',
        forEachCase(async ({ plan, source, stages }) => {
          if (stageOf(stages[0]).reads !== 'picture') return;
          const [made] = await (await runnerOf(plan))(source);
          assert.ok(assertPlaced(made, made.facts.toSource, 0.75, 'does the stage call context.moved?') > 0);
        }),
      );
    }
  });
}
