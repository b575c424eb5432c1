import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { merge, prepare } from '#dist/index.js';
import { aippFile, sized } from '#test/ascend.js';
import { dataError, demo, fails, succeeds, usageError } from '#test/cli.js';
import { echoModel, onnxFile } from '#test/onnx.js';
import { seeded } from '#test/random.js';
import { contents, file, folder, newPath, text } from '#test/scratch.js';
import { noise, npyBytes } from '#test/tensors.js';

const { input, labels, model } = demo;
const chosen = (options) => prepare({ input, output: newPath(), dryRun: true, ...options });
const optionsOf = ({ outputs }, name) => outputs[0].stages.find(({ stage }) => stage === name)?.options;

/** A classifier of two classes, behind the given first nodes. Class 1 wins where the last channel's mean is above 0. */
const lastChannelModel = ({
  shape = [1, 3, 8, 8],
  dtype = 'float32',
  first = [['Identity', ['x'], 'f']],
  weights,
  properties,
} = {}) =>
  onnxFile({
    inputs: { x: [dtype, shape] },
    outputs: { y: ['float32', [1, 2]] },
    nodes: [...first, ['ReduceMean', ['f'], 'm', { axes: [2, 3], keepdims: 0 }], ['MatMul', ['m', 'w'], 'y']],
    weights: { w: ['float32', [3, 2], [0, 0, 0, 0, 0, 1]], ...weights },
    properties,
  });

const random = seeded(3);
const reds = folder(
  Object.fromEntries(
    await Promise.all(
      Array.from({ length: 60 }, async (_, i) => {
        const red = random.integer(0, 255);
        return [`${Number(red > 124)}/${i}.png`, await noise(8, 8).linear([0, 0, 0], [red, 128, 0]).png().toBuffer()];
      }),
    ),
  ),
);

test('one command finds the recipe, says why, and scores the dataset', () => {
  const { stdout } = succeeds('run', { model, input, labels, output: newPath(), verify: true, min: 'top1=0.9' });
  assert.match(
    stdout,
    /^Recipe: image \(RGB, .*\n {2}By search: top-1 .*\n {2}Runner-up: .*64 samples written.*top-1/s,
  );
});

test('the dataset keeps the choice for a repeated run, another subset and shards, until the model changes', async () => {
  let searches = 0;
  const onProgress = ({ phase, done }) => {
    searches += Number(phase === 'search' && done === 1);
  };
  const options = { model: lastChannelModel(), input: reds, labels: 'folders', output: newPath(), onProgress };
  const first = await prepare({ ...options, shard: { index: 0, count: 2 } });
  assert.match(first.recipe.description, /^BGR, 0 to 255 with the means removed; the whole picture/);
  await prepare({ ...options, shard: { index: 1, count: 2 } });
  await merge(options.output);
  const again = await prepare(options);
  const calibration = await prepare({ ...options, labels: undefined, subset: 'cal', limit: 2 });
  assert.deepEqual([searches, again.written, again.recipe, calibration.recipe], [1, 0, first.recipe, first.recipe]);
  assert.equal(JSON.parse(text(options.output, 'manifest.json')).recipe.evidence, 'search');
  utimesSync(options.model, 1, 1);
  await prepare(options);
  assert.equal(searches, 1, 'a model that was only touched is the same model');
  writeFileSync(options.model, readFileSync(lastChannelModel({ properties: { author: 'another' } })));
  assert.equal((await prepare(options)).written, 0);
  assert.equal(searches, 2);
});

test('a search that cannot run is an error, and nothing is written', async () => {
  const model = onnxFile({
    inputs: { x: ['float32', [1, 3, 8, 8]], w: ['float32', [3, 2]] },
    outputs: { y: ['float32', [1, 2]] },
    nodes: [
      ['ReduceMean', ['x'], 'm', { axes: [2, 3], keepdims: 0 }],
      ['MatMul', ['m', 'w'], 'y'],
    ],
  });
  const options = { model, modelInput: 'x', input: reds, labels: 'folders', output: newPath() };
  await assert.rejects(prepare({ ...options, assume: true }), usageError(/also takes w.*--feed/s));
  assert.ok(!existsSync(options.output));
});

test('a recipe that was assumed is checked when labels come', async () => {
  const options = { model: lastChannelModel(), input: reds, output: newPath() };
  await prepare({ ...options, assume: true });
  await assert.rejects(prepare({ ...options, labels: 'folders' }), usageError(/different recipe.*--overwrite/s));
});

test('the choice is made again when the labels change', async () => {
  const names = readdirSync(reds, { recursive: true }).filter((name) => name.endsWith('.png'));
  const map = (labelOf) => names.map((name) => `${name} ${labelOf(Number(name[0]))}\n`).join('');
  const labels = file('map.txt', map(Number));
  const options = { model: lastChannelModel(), input: reds, labels, output: newPath() };
  await prepare(options);
  writeFileSync(
    labels,
    map((label) => 1 - label),
  );
  await assert.rejects(prepare(options), dataError(/no recipe did better than chance.*classes look swapped/s));
});

test("the shards of slurm's script keep its choice", async () => {
  const options = { model: lastChannelModel(), input: reds, labels: 'folders', output: newPath() };
  const script = file('job.sh', succeeds('slurm', { ...options, shards: 1, print: true }).stdout);
  execFileSync('bash', [script], { env: { ...process.env, SLURM_ARRAY_TASK_ID: '0', SLURM_CPUS_ON_NODE: '1' } });
  await merge(options.output);
  assert.equal(JSON.parse(text(options.output, 'manifest.json')).recipe.evidence, 'search');
  assert.equal((await prepare({ ...options, onProgress: ({ phase }) => assert.notEqual(phase, 'search') })).written, 0);
});

test('the chosen recipe is a built-in pipeline with settings that give the same bytes by hand', async () => {
  const options = { model, input, labels, limit: 3 };
  const [automatic, byHand] = [newPath(), newPath()];
  const { name, set } = (await prepare({ ...options, output: automatic })).recipe;
  await prepare(name, { ...options, set, output: byHand });
  assert.deepEqual(contents(join(automatic, 'tensors')), contents(join(byHand, 'tensors')));
});

test('without labels or metadata the run is refused, with commands that can be pasted', () => {
  const output = newPath();
  const { stderr } = fails(2, /recipe is not known.*Nothing settles the values.*--labels.*--assume/s, 'run', {
    model,
    input,
    output,
  });
  assert.ok(!existsSync(output));
  const [, command] = /^ {2}tensorprep (run image .*)$/m.exec(stderr);
  assert.match(succeeds(...command.split(' ')).stdout, /64 samples written/);
});

test('--assume takes the likeliest recipe, and says so', async () => {
  const { recipe, warnings, decisions } = await chosen({ model, assume: true });
  assert.equal(recipe.evidence, 'assumed');
  assert.match(warnings[0], /assumed.*RGB, torchvision's mean and deviation/);
  assert.deepEqual(decisions, [
    { subject: 'values', choice: "RGB, torchvision's mean and deviation", evidence: 'assumed', source: '--assume' },
  ]);
});

test('labels that no recipe fits are refused, and the model is named among the causes', async () => {
  const wrong = readFileSync(labels, 'utf8').replace(/_(\d).jpg\t\d/g, '_$1.jpg\t$1');
  const refusal = usageError(/no recipe did better than chance.*model may be broken/s);
  await assert.rejects(chosen({ model, labels: file('map.txt', wrong) }), refusal);
});

test('a free height and width are refused, even with labels', async () => {
  const free = lastChannelModel({ shape: [1, 3, null, null] });
  const options = { model: free, input: reds, labels: 'folders' };
  await assert.rejects(chosen(options), usageError(/nothing states the size.*--shape 1,3,/s));
  assert.deepEqual((await chosen({ ...options, shape: [1, 3, 6, 4] })).outputs[0].shape, [3, 6, 4]);
});

test("an input's type states its values, and leaves the channel order to be settled", async () => {
  const bytes = lastChannelModel({ dtype: 'uint8', first: [['Cast', ['x'], 'f', { to: 1 }]] });
  await assert.rejects(chosen({ model: bytes }), usageError(/RGB, raw pixels.*BGR, raw pixels/s));
  assert.equal((await chosen({ model: bytes, set: ['color.order=bgr'] })).recipe.evidence, 'metadata');
});

test('labels that start at 1 stop the one command before it writes, and --label-offset reaches the search', async () => {
  const fromOne = readFileSync(labels, 'utf8').replace(/\t(\d)/g, (_, label) => `\t${Number(label) + 1}`);
  const options = { model, input, labels: file('map.txt', fromOne), output: newPath(), verify: true };
  await assert.rejects(prepare(options), /--label-offset -1/);
  assert.ok(!existsSync(options.output));
  const { recipe, verification } = await prepare({ ...options, labelOffset: -1 });
  assert.deepEqual([recipe.evidence, verification.top1], ['search', 1]);
});

test("a model's file gives the recipe away: by properties, by its graph, by its scale and by its type", async () => {
  const scalar = (value, dtype = 'float32') => [dtype, [], [value]];
  const quantised = (dtype, scale, zero) => ({
    dtype,
    first: [['DequantizeLinear', ['x', 's', 'z'], 'f']],
    weights: { s: scalar(scale), z: scalar(zero, dtype) },
  });
  for (const [form, description] of [
    [
      { properties: { 'Image.BitmapPixelFormat': 'Bgr8', 'Image.NominalPixelRange': 'Normalized_1_1' } },
      'BGR, -1 to 1',
    ],
    [{ first: [['Div', ['x', 'k'], 'f']], weights: { k: scalar(255) } }, 'RGB, 0 to 255'],
    [
      {
        first: [
          ['Sub', ['x', 'a'], 'c'],
          ['Div', ['c', 'k'], 'f'],
        ],
        weights: { a: scalar(0.45), k: scalar(0.226) },
      },
      'RGB, 0 to 1',
    ],
    [quantised('uint8', 1 / 128, 128), 'RGB, raw pixels'],
    [quantised('int8', 1 / 255, -128), 'RGB, 0 to 1'],
    [quantised('int8', 0.01866, -14), "RGB, torchvision's mean and deviation"],
    [quantised('int8', 2.64 / 127, 0), "RGB, torchvision's mean and deviation"],
    [{ dtype: 'uint8', first: [['Cast', ['x'], 'f', { to: 1 }]] }, 'RGB, raw pixels'],
  ]) {
    const { recipe } = await chosen({ model: lastChannelModel(form), assume: true });
    assert.equal(recipe.description.split(';')[0], description);
    assert.equal(recipe.evidence, form.properties ? 'metadata' : 'assumed', 'only properties state the channel order');
  }
  const aipp = aippFile({ input_format: 'RGB888_U8', ...sized(16) });
  assert.equal((await chosen({ aipp })).recipe.name, 'ascend-aipp');
});

test('a config beside the model is followed, unless the model is at chance with it', async () => {
  const beside = lastChannelModel();
  const config = { image_processor_type: 'ViTImageProcessor', size: { height: 8, width: 8 } };
  writeFileSync(join(dirname(beside), 'preprocessor_config.json'), JSON.stringify(config));
  const { recipe } = await chosen({ model: beside, input: reds });
  assert.deepEqual([recipe.name, recipe.evidence], ['huggingface', 'metadata']);
  const searched = await chosen({ model: beside, input: reds, labels: 'folders' });
  assert.match(searched.recipe.description, /^BGR/);
  assert.match(searched.warnings[0], /preprocessor_config.json beside the model was not used.*at chance/);
});

test("the user's settings win over the choice", async () => {
  const result = await chosen({ model, assume: true, set: ['fit.mode=stretch', 'normalize.std=2'] });
  assert.deepEqual([optionsOf(result, 'fit').mode, optionsOf(result, 'normalize').std], ['stretch', [2]]);
});

test('arrays that fit get array, longer ones get signal, and labels decide the scaling', async () => {
  const values = (length) => Array.from({ length }, () => random.next());
  const echo = echoModel('float32', [1, 2, 10]);
  for (const [shape, name, evidence] of [
    [[5, 2, 10], 'array', 'metadata'],
    [[500, 2], 'signal', 'assumed'],
  ]) {
    const array = file('a.npy', npyBytes('float32', shape, values(shape.reduce((a, b) => a * b))));
    const { recipe } = await chosen({ model: echo, input: array, assume: true });
    assert.deepEqual([recipe.name, recipe.evidence], [name, evidence]);
  }
  // The class is whether the first value lies above the rest, which the model can see only once the offset is gone.
  const recordings = Array.from({ length: 40 }, (_, i) => [
    `${i % 2}/${i}.npy`,
    npyBytes('float32', [4], [i % 2 ? 102 : 98, 100, 100.1, 99.9]),
  ]);
  const firstValue = onnxFile({
    inputs: { x: ['float32', [1, 4]] },
    outputs: { y: ['float32', [1, 2]] },
    nodes: [['MatMul', ['x', 'w'], 'y']],
    weights: { w: ['float32', [4, 2], [0, 1, 0, 0, 0, 0, 0, 0]] },
  });
  const { recipe } = await chosen({
    model: firstValue,
    input: folder(Object.fromEntries(recordings)),
    labels: 'folders',
  });
  assert.deepEqual([recipe.name, recipe.evidence, recipe.set], ['array', 'search', ['standardize.method=deviation']]);
});

test('a wrong call is refused before anything is written', async () => {
  const output = newPath();
  fails(2, /give --model.*or name a pipeline/, 'run', { input, output });
  for (const [options, message] of [
    [{ verify: true }, /--verify needs --model/],
    [{ model, minTop1: 0.5 }, /--min-top1 needs --verify/],
    [{ model, verify: true, min: ['top1'] }, /--min/],
    [{ model, verify: true, min: ['top1=0.7'] }, /--min needs labels/],
    [{ set: ['detection.bogus=1'] }, /detection has no setting "bogus"/],
    [{ model, verify: true, set: ['detection.iou=45'] }, /detection.iou=45/],
    [{ model, verify: true, shard: { index: 0, count: 2 } }, /after "tensorprep merge"/],
  ])
    await assert.rejects(prepare('image', { input, output, ...options }), usageError(message));
  assert.ok(!existsSync(output));
});

test("a stack's unnamed channels are standardised one by one where that is what the model needs", async () => {
  // The second channel says the class, but only its own deviation brings it above the loud first one.
  const classes = Array.from({ length: 40 }, (_, i) => i % 2);
  const values = classes.flatMap((label) => [1000 * random.integer(1, 9), label, 0, 0.5, -9000, 0.5, 0, 1 - label]);
  const firstOfSecond = onnxFile({
    inputs: { x: ['float32', [1, 4, 2]] },
    outputs: { y: ['float32', [1, 2]] },
    nodes: [
      ['Flatten', ['x'], 'f'],
      ['MatMul', ['f', 'w'], 'y'],
    ],
    weights: { w: ['float32', [8, 2], [0.1, 0, 0, 1, ...Array(12).fill(0)]] },
  });
  const { recipe } = await chosen({
    model: firstOfSecond,
    input: file('x.npy', npyBytes('float32', [40, 4, 2], values)),
    labels: file('y.npy', npyBytes('int32', [40], classes)),
  });
  assert.deepEqual([recipe.description, recipe.winner.score], ['each channel standardised', 1]);
});

test('the summary says where --set has changed the chosen recipe', () => {
  const { stdout } = succeeds('run', {
    model,
    input,
    output: newPath(),
    dryRun: true,
    assume: true,
    set: 'color.order=bgr',
  });
  assert.match(stdout, /^Recipe: image \(.*\), changed by --set color.order=bgr\./);
});

test('calibrate chooses a recipe as run does, and saves it with its scale', async () => {
  const savePipeline = newPath('int8.yaml');
  assert.match(
    succeeds('calibrate', { model, input, labels, savePipeline }).stdout,
    /^Recipe: image .*By search.*Chose/s,
  );
  const { outputs, verification } = await prepare(savePipeline, {
    model,
    input,
    labels,
    output: newPath(),
    verify: true,
  });
  assert.deepEqual([outputs[0].dtype, verification.top1], ['int8', 1]);
});
