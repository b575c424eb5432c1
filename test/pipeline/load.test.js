import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createTransform, prepare } from '#dist/index.js';
import { loadPipeline } from '#dist/pipeline/recipe/load.js';
import { applySettings, parseSettings } from '#dist/pipeline/recipe/set.js';
import { demo, inRepository, usageError } from '#test/cli.js';
import { file, folder, jsonLines, newPath } from '#test/scratch.js';
import { loadNpy, pixels } from '#test/tensors.js';

const start = 'stages:\n  - decode-image: { like: opencv }\n';

test('a mistake gets its line and the nearest valid name', async () => {
  const mistakes = [
    [`${start}  - resise: { shortSide: 256 }`, /yaml:3: unknown stage "resise". Did you mean "resize"/],
    [
      `${start}  - resize:\n      method: opencv-area\n      shortside: 256`,
      /yaml:5: resize: unknown option "shortside". Did you mean "shortSide"/,
    ],
    [
      `${start}  - resize:\n      size: 9\n      method: opencv-aera`,
      /yaml:5: .*"opencv-aera". Did you mean "opencv-area"/,
    ],
    [`${start}  - resize: { size: 9 }`, /yaml:3: resize: method is missing/],
    [`${start}  - resize: { method: opencv-area }`, /yaml:3: resize: give one of shortSide, longSide and size/],
    [`${start}  - center-crop: { size: 0 }`, /yaml:3: center-crop: size cannot be 0/],
    [`${start}  - center-crop:\n    size: 9`, /yaml:3: a stage is one name.*\n.*indent/],
    [`${start}outputs:\n  a:\n    - cast: { dtype: flaot16 }`, /yaml:5: .*Did you mean "float16"/],
    [`${start}output: {}`, /yaml:3: unknown key "output". Did you mean "outputs"/],
    [`${start}outputs:\n  ../a: []`, /yaml:4: .*names a folder/],
    [`${start}emit: [x]`, /yaml:3: no output "x"/],
    [`${start}  - cast: {\nb`, /yaml:\d: not valid YAML/],
    ['stages:\n  - normalize', /yaml:2: the first stage must be a reader/],
    [`${start}  - ./absent.js`, /yaml:3: .*absent.js does not exist/],
    ['', /needs a "stages:" list/],
  ];
  for (const [yaml, message] of mistakes) await assert.rejects(loadPipeline(file('p.yaml', yaml)), usageError(message));
  await assert.rejects(loadPipeline('mlperf-resnet'), usageError(/Did you mean "mlperf-resnet50"/));
});

test('stages in an impossible order are refused with the line, before any file is read', async () => {
  const yaml = file('p.yaml', `${start}  - normalize\n  - resize: { size: 9, method: opencv-linear }`);
  await assert.rejects(
    prepare(yaml, { input: 'absent', output: newPath() }),
    usageError(/yaml:4: resize: takes 8-bit or 16-bit pixels/),
  );
});

test('a file saved on Windows reads the same', async () => {
  const yaml = file('p.yaml', `\ufeff${start}\n  - center-crop: { size: 9 }\n`.replaceAll('\n', '\r\n'));
  assert.deepEqual((await createTransform(yaml)).spec.shape, [9, 9, 3]);
});

test('--set changes one stage, and refuses what is unknown or ambiguous', async () => {
  const plan = async (...set) => {
    const { outputs } = await prepare('mlperf-resnet50', {
      input: demo.input,
      output: newPath(),
      dryRun: true,
      emit: ['int8_linear', 'int8_chw4'],
      set,
    });
    return outputs.map(({ stages }) => Object.fromEntries(stages.map(({ stage, options }) => [stage, options])));
  };
  const [linear, chw4] = await plan('resize.size=230,240', 'normalize.mean=[1,2,3]', 'int8_chw4.quantize.zero-point=4');
  assert.deepEqual(linear.resize, { size: [230, 240], method: 'opencv-area' });
  assert.deepEqual([chw4.normalize.mean, linear.quantize.zeroPoint, chw4.quantize.zeroPoint], [[1, 2, 3], [0], [4]]);
  await assert.rejects(plan('quantize.scale=2'), usageError(/matches 2 stages.*\n.*int8_linear\.quantize/));
  await assert.rejects(plan('resiz.size=2'), usageError(/Did you mean "resize"/));
  await assert.rejects(plan('resize.metod=x'), usageError(/--set resize.metod=x.*Did you mean "method"/));
  await assert.rejects(plan('size=2'), usageError(/expected \[output.\]stage.option=value/));
});

test("a user's stage runs in the workers on its own copy, and its code is part of the recipe", async () => {
  const home = folder({
    'p.yaml': `${start}  - center-crop: { size: 4 }\noutputs:\n  changed:\n    - ./add.mjs: { amount: 1 }\n  plain:`,
    'amount.mjs': 'export const factor = 2;',
    'add.mjs': `import { defineStage, z } from '${inRepository('bundle/index.js')}';
      import { factor } from './amount.mjs';
      export default defineStage({ name: 'add', options: z.strictObject({ amount: z.number() }), describe: (input) => input,
        async apply(tensor, { amount }, { facts }) { tensor.data[0] += amount * factor; facts.added = true; return tensor; } });`,
  });
  const options = { input: demo.input, output: newPath(), limit: 1, set: ['add.amount=3'] };
  await prepare(join(home, 'p.yaml'), options);
  const [changed, plain] = ['changed', 'plain'].map(
    (output) => loadNpy(options.output, output, 'circle_0.jpg.npy').data,
  );
  assert.deepEqual([...changed], [(plain[0] + 6) % 256, ...plain.slice(1)]);
  assert.equal(jsonLines(options.output, 'samples.jsonl')[0].added, true);
  writeFileSync(join(home, 'amount.mjs'), 'export const factor = 5;');
  await assert.rejects(prepare(join(home, 'p.yaml'), options), usageError(/different recipe/));
});

test("a user's stage is held to what it describes", async () => {
  const home = folder({
    'p.yaml': `${start}  - ./s.mjs`,
    's.mjs': "export default { apply: (t) => ({ ...t, dtype: 'int8' }) };",
  });
  await assert.rejects(
    (await createTransform(join(home, 'p.yaml')))(pixels(2, 2)),
    usageError(/returned int8 .* promised uint8/),
  );
});

test('--set keeps null where it is a value, as in a pipeline file, and otherwise removes the option', async () => {
  const { chains } = await loadPipeline('log-mel');
  const [chain] = applySettings(
    chains,
    parseSettings(['log.topDb=null', 'mel.norm=null', 'mel.fmin=9', 'mel.fmin=null']),
  ).values();
  const [mel, log] = ['mel', 'log'].map((name) => chain.find(({ stage }) => stage.name === name).options);
  assert.deepEqual([log.topDb, mel.norm, 'fmin' in mel], [null, null, false]);
});
