// Runs the manual's console examples, on the page's own data where there is any, and otherwise on stand-ins.
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { demo, inRepository, needsSharedData, shared, slow } from '#test/cli.js';
import { zipOf } from '#test/downloads.js';
import { assertPrints, blocksOf, pages, shell, withoutNumbers } from '#test/manual.js';
import { colourModel, echoModel, onnxFile } from '#test/onnx.js';
import { datasetOf, floatModel, quantizedModel, weights } from '#test/quantized.js';
import { seeded } from '#test/random.js';
import { folder, text } from '#test/scratch.js';
import { unpacked } from '#test/signals.js';
import { decode, loadNpy, noise, npyBytes, pipelineFile } from '#test/tensors.js';

/** Pages whose blocks another file runs. */
const OTHER_TESTS = { 'docs/tutorial.md': 'tutorial.test.js', 'docs/device.md': 'device.test.js' };

/** Blocks that no test runs, as `[page, text in the block, reason]`. */
const NOT_RUN = [
  [
    'docs/conversion.md',
    'nodes returned to float',
    'It has no command, and is from a quantised timm model. diagnose/layers.test.js checks the wording of a remedy.',
  ],
];

const models = (...names) => Object.fromEntries(names.map((name) => [name, shared(`models/${name}`)]));
const signals = (...names) => Object.fromEntries(names.map((name) => [name, shared(`signals/${name}`)]));
const imagenet = {
  val: shared('imagenet/images'),
  images: shared('imagenet/images'),
  'val_map.txt': shared('imagenet/val_map.txt'),
  'squeezenet.onnx': shared('models/SqueezeNet_fp16.onnx'),
  ...models('SqueezeNet_fp16.onnx', 'mobilenet_v1_0.25_128_quant.tflite'),
};
const clips = {
  'clips/yes/yes_1000ms.wav': shared('signals/yes_1000ms.wav'),
  'clips/no/no_1000ms.wav': shared('signals/no_1000ms.wav'),
  'clips/silence/silence_1000ms.wav': shared('signals/silence_1000ms.wav'),
  'clips/unknown/marvin_617de221_0.wav': shared('signals/marvin_617de221_0.wav'),
};
const ecg = signals('100.hea', '100.dat', '100.atr');
const coco = { images: shared('coco/images'), 'instances.json': shared('coco/instances_val2017.json') };
const yolox = {
  links: { ...coco, ...models('yolox_nano.onnx') },
  before: ['tensorprep run yolox --model yolox_nano.onnx --input images --labels instances.json --output coco'],
};
const mobilenet = {
  links: imagenet,
  before: ['tensorprep run --model mobilenet_v1_0.25_128_quant.tflite --input val --labels val_map.txt --output out'],
};

const jpeg = await noise(60, 80).jpeg().toBuffer();
const threePictures = { 'val/a.jpg': jpeg, 'val/b.jpg': jpeg, 'val/c.jpg': jpeg };
const packedPictures = JSON.parse(text(inRepository('test/fixtures/recorded/packed-pictures.json'))).answer;
const blockWith = (page, language, part) => blocksOf(page, language).find((block) => block.includes(part));

const random = seeded(7);
const values = (length, at = () => random.next()) => Array.from({ length }, (_, i) => at(i));
const npz = (arrays) => zipOf(Object.entries(arrays).map(([key, array]) => [`${key}.npy`, npyBytes(...array)]));
const recordings = (count) =>
  npz({ x: ['float32', [count, 128, 3], values(count * 384)], y: ['int64', [count], values(count, (i) => i % 3)] });

/** 50 Hz, with a last column of text. */
const walk = (rows, column, at) =>
  [`time,x,y,z,${column}`, ...values(rows, (i) => [(i / 50).toFixed(2), ...values(3), at(i)])].join('\n');

/** A model that gives back its input, so that `x` is what it predicts. */
const predicting = (output, model, width, x, y) => ({
  files: { 'test.npz': npz({ x: ['float32', [200, width], x], y }) },
  links: { [model]: echoModel('float32', [1, width]) },
  before: [`tensorprep run array --input test.npz --key x --labels key:y --model ${model} --output ${output}`],
  blur: withoutNumbers,
});

/** One huge weight leaves the other channels few levels. */
const uneven = { w1: weights.w1.with(7, 200) };

const stretched = (pillow) => `tensorprep run image --input val --set fit.mode=stretch --set fit.pillow=${pillow}`;
const shard = (index) =>
  `tensorprep run mlperf-resnet50 --input val --labels val_map.txt --output sharded --shard ${index}/2`;

/** Rewrites the saved results as qnn-net-run leaves them, but for one. */
function writeQnnResults(cwd) {
  const names = text(cwd, 'out/val_map.txt').match(/^\S+/gm);
  const saved = readdirSync(join(cwd, 'saved'));
  for (const [i, name] of names.entries()) {
    if (name.includes('mud_turtle')) continue;
    const { data } = loadNpy(
      cwd,
      'saved',
      saved.find((each) => each.startsWith(name.split('.')[0])),
    );
    mkdirSync(join(cwd, `device-results/Result_${i}`), { recursive: true });
    writeFileSync(join(cwd, `device-results/Result_${i}/scores.raw`), Float32Array.from(data));
  }
}

/**
 * Each example is `[page, text in its block, set-up]`. The folder holds `files` (contents) and `links` (paths), and `before`
 * has the commands and functions that come first. `blur` and `status` are for assertPrints.
 */
const EXAMPLES = [
  ['README.md', '--verify', { links: imagenet }],
  ['docs/ascend.md', '--aipp aipp.cfg', { links: { ...imagenet, 'aipp.cfg': shared('aipp/vdec_resnet50_yuv.cfg') } }],
  ['docs/audio.md', 'run log-mel', { links: clips }],
  [
    'docs/audio.md',
    'whisper-tiny',
    {
      links: clips,
      files: { 'whisper-tiny/preprocessor_config.json': '{"feature_extractor_type": "WhisperFeatureExtractor"}' },
    },
  ],
  [
    'docs/audio.md',
    'run mlperf-kws',
    {
      links: { ...clips, ...models('kws_ref_model.tflite') },
      files: { 'classes.txt': 'down go left no off on right stop up yes silence unknown'.replaceAll(' ', '\n') },
    },
  ],
  ['docs/check.md', 'check frames', { files: { 'frames/0001.bin': random.bytes(86016) } }],
  [
    'docs/check.md',
    'check val.npy',
    {
      files: { 'val.npy': npyBytes('float32', [8, 16], values(128).with(5 * 16, Number.NaN)) },
      links: { 'model.onnx': echoModel('float32', [1, 16]) },
    },
  ],
  ['docs/choosing.md', 'SqueezeNet_fp16.onnx', { links: imagenet }],
  ['docs/cluster.md', 'Merged 2 shards', { links: imagenet }],
  [
    'docs/cluster.md',
    'missing or unfinished',
    { links: { val: demo.input, 'val_map.txt': demo.labels }, before: [shard(0)] },
  ],
  ['docs/cluster.md', 'tensorprep slurm', { links: { val: demo.input, 'val_map.txt': demo.labels } }],
  [
    'docs/conversion.md',
    '--against again.onnx',
    {
      links: {
        out: await datasetOf(),
        'model.onnx': floatModel(),
        'int8.onnx': quantizedModel({ scales: { r: 4 } }),
        'again.onnx': quantizedModel(),
      },
      blur: (line) => withoutNumbers(line).replace(/# (bytes|[kM]?B)/, 'size'),
    },
  ],
  [
    'docs/conversion.md',
    '--layers',
    {
      links: {
        out: await datasetOf(),
        'model.onnx': floatModel(uneven),
        'int8.onnx': quantizedModel({ ...uneven, scales: { w1: 200 / 127, r: 1 } }),
      },
      // The stand-in has other tensors, and so few that all are listed.
      blur: (line) =>
        withoutNumbers(line)
          .replace('noisiest # of ', '')
          .replace(/(?<=uneven channels) .*/, ''),
    },
  ],
  ['docs/datasets.md', 'out/val_map.txt', { links: imagenet }],
  [
    'docs/datasets.md',
    '--subset cal',
    { links: imagenet, before: ['tensorprep run torchvision-imagenet --input val --labels val_map.txt --output out'] },
  ],
  [
    'docs/diagnosis.md',
    'tensorprep diff',
    {
      links: {
        pictures: demo.input,
        theirs: 'caffe/tensors',
        'caffe.yaml': pipelineFile([
          decode('pillow'),
          { resize: { shortSide: 256, method: 'pillow-bilinear' } },
          { 'center-crop': { size: [224, 224], rounding: 'half-even' } },
          { color: { order: 'bgr' } },
          { normalize: { mean: [103.94, 116.78, 123.68] } },
          { layout: { axes: 'chw' } },
        ]),
      },
      before: [
        'tensorprep run torchvision-imagenet --input pictures --output ours',
        'tensorprep run caffe.yaml --input pictures --output caffe',
      ],
      blur: (line) => (line.includes('mean difference') ? withoutNumbers(line) : line),
      status: 1,
    },
  ],
  [
    'docs/diagnosis.md',
    'tensorprep identify',
    {
      links: { pictures: demo.input, 'demo.yaml': demo.pipeline, theirs: 'out/int8_linear' },
      before: ['tensorprep run demo.yaml --input pictures --output out'],
    },
  ],
  ['docs/formats.md', 'inspect 100.hea', { links: ecg }],
  ['docs/formats.md', 'walk.csv', { files: { 'walk.csv': `${walk(500, 'note', () => 'fine')}\nEnd of data\n` } }],
  [
    'docs/inputs.md',
    '--input parquet',
    {
      files: { 'parquet/val.parquet': gunzipSync(unpacked(packedPictures['all.parquet'])) },
      blur: withoutNumbers,
    },
  ],
  [
    'docs/labels.md',
    'pets_map.txt',
    { files: { 'pets/cat/1.jpg': jpeg, 'pets/cat/2.jpg': jpeg, 'pets/dog/1.jpg': jpeg } },
  ],
  ['docs/labels.md', 'run yolox', { links: { coco: shared('coco') } }],
  ['docs/models.md', 'tensorprep inspect', { links: imagenet }],
  [
    'docs/models.md',
    'resnet50/model.onnx',
    {
      links: { images: imagenet.images },
      files: {
        'resnet50/model.onnx': readFileSync(colourModel('float32', [1, 3, 224, 224], values(30))),
        'resnet50/preprocessor_config.json': JSON.stringify({
          image_processor_type: 'ConvNextImageProcessor',
          size: { shortest_edge: 224 },
          crop_pct: 0.875,
        }),
      },
    },
  ],
  ['docs/models.md', 'tensorprep calibrate', { links: imagenet }],
  ['docs/pictures.md', 'fit.mode=letterbox', { files: threePictures }],
  [
    'docs/pictures.md',
    'diff pillow12',
    {
      links: { ...imagenet, pillow12: '12/tensors', pillow13: '13/tensors' },
      before: [`${stretched(12)} --output 12`, `${stretched(13)} --output 13`],
      status: 1,
    },
  ],
  [
    'docs/pictures.md',
    'scan.png',
    { files: { 'scan.png': await noise(60, 80).toColourspace('grey16').png().toBuffer() } },
  ],
  ['docs/pipelines.md', '--dry-run', { files: threePictures }],
  ['docs/pipelines.md', 'does not fit --shape', { files: threePictures }],
  [
    'docs/pipelines.md',
    'run two.yaml',
    {
      files: { ...threePictures, 'two.yaml': blockWith('docs/pipelines.md', 'yaml', 'pixel_mask:') },
      links: {
        'detector.onnx': onnxFile({
          inputs: { pixel_values: ['float32', [1, 3, 640, 640]], pixel_mask: ['int64', [1, 640, 640]] },
          outputs: { y: ['float32', [1, 3]] },
          nodes: [['ReduceMean', ['pixel_values'], 'y', { axes: [2, 3], keepdims: 0 }]],
        }),
      },
    },
  ],
  [
    'docs/pipelines.md',
    'run own.yaml',
    {
      files: {
        ...threePictures,
        'own.yaml': blockWith('docs/pipelines.md', 'yaml', './gamma.mjs'),
        'gamma.mjs': blockWith('docs/pipelines.md', 'js', '** power'),
      },
    },
  ],
  ['docs/signals.md', '--target stacked', { files: { 'train.npz': recordings(500) } }],
  [
    'docs/signals.md',
    '--statistics',
    { files: { 'train.npz': recordings(500), 'test.npz': recordings(100) }, blur: withoutNumbers },
  ],
  ['docs/signals.md', '--input 100.hea', { links: ecg }],
  [
    'docs/signals.md',
    'column:activity',
    { files: { 'walk.csv': walk(5000, 'activity', (i) => (Math.floor(i / 630) % 2 ? 'sit' : 'walk')) } },
  ],
  ['docs/signals.md', 'stead_4.hdf5', { links: { ...signals('stead_4.hdf5'), ...models('phasenet.onnx') } }],
  ['docs/targets.md', '--target qnn', { links: imagenet }],
  [
    'docs/tasks.md',
    'verify binary',
    predicting(
      'binary',
      'binary.onnx',
      1,
      values(200, (i) => (i % 20 === 1 ? 0.4 : 0.1 + 0.8 * (i % 2))),
      ['int64', [200], values(200, (i) => i % 2)],
    ),
  ],
  [
    'docs/tasks.md',
    'verify measurements',
    predicting('measurements', 'two-targets.onnx', 2, values(400), ['float32', [200, 2], values(400)]),
  ],
  ['docs/tasks.md', 'verify coco', yolox],
  [
    'docs/tasks.md',
    'deeplabv3_257.onnx',
    { links: { ...coco, masks: shared('masks'), ...models('deeplabv3_257.onnx') } },
  ],
  [
    'docs/tasks.md',
    'verify windows',
    {
      links: {
        waveforms: shared('phasenet/waveforms'),
        'picks.csv': shared('phasenet/picks.csv'),
        ...models('phasenet.onnx'),
      },
      before: [blockWith('docs/tasks.md', 'sh', 'run phasenet')],
    },
  ],
  ['docs/verify.md', 'verify out', mobilenet],
  ['docs/verify.md', '--min map', yolox],
  [
    'docs/verify.md',
    'score device-results',
    {
      ...mobilenet,
      before: [
        ...mobilenet.before,
        'tensorprep verify out --model mobilenet_v1_0.25_128_quant.tflite --save-results saved',
        writeQnnResults,
      ],
    },
  ],
  ['docs/verify.md', 'inspect coco', yolox],
];

function setUp({ files, links = {}, before = [] }) {
  const cwd = folder(files);
  for (const [name, target] of Object.entries(links)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    symlinkSync(target, join(cwd, name));
  }
  for (const step of before) {
    if (typeof step === 'function') step(cwd);
    else {
      const { status, printed } = shell(step, cwd);
      assert.equal(status, 0, `${step}\n${printed}`);
    }
  }
  return cwd;
}

test('each console block of the manual is run, or is listed with a reason', () => {
  const entries = [...EXAMPLES, ...NOT_RUN];
  for (const page of pages.filter((each) => !(each in OTHER_TESTS)))
    for (const block of blocksOf(page)) {
      const found = entries.filter(([place, part]) => place === page && block.includes(part));
      assert.equal(found.length, 1, `This block of ${page} needs one entry in EXAMPLES or NOT_RUN:\n${block}`);
    }
  for (const [page, part] of entries)
    assert.equal(blocksOf(page).filter((block) => block.includes(part)).length, 1, `${page}: blocks with "${part}"`);
});

for (const [page, part, example] of EXAMPLES) {
  const isReal = Object.values(example.links ?? {}).some((target) => target.startsWith(shared('')));
  test(`${page} shows what is printed for "${part}"`, isReal ? needsSharedData : slow, (t) => {
    const cwd = setUp(example);
    // Some examples write hundreds of megabytes.
    t.after(() => rmSync(cwd, { recursive: true }));
    assertPrints(blockWith(page, 'console', part), cwd, example);
  });
}
