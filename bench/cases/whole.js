// The whole job, from files to a score. Ours chooses the recipe where none is named here, and writes the tensors.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generated, repeat } from '../inputs.js';

/** Links to ImageNet's pictures, with their labels. */
export const classified = (count) => ({
  name: `classified-${count}`,
  make(folder, { data, scale }) {
    const lines = readFileSync(join(data, 'imagenet/val_map.txt'), 'utf8').trim().split('\n');
    const labels = new Map(lines.map((line) => line.split(/\s+/)));
    const links = repeat(join(data, 'imagenet/images'), count * scale, join(folder, 'pictures'));
    const map = links.map(({ link, original }) => `${link} ${labels.get(original)}\n`);
    writeFileSync(join(folder, 'labels.txt'), map.join(''));
  },
});

/** Links to COCO's pictures, with their boxes and masks. */
export const located = (count) => ({
  name: `located-${count}`,
  make(folder, { data, scale }) {
    repeat(join(data, 'masks'), count * scale, join(folder, 'masks'));
    const links = repeat(join(data, 'coco/images'), count * scale, join(folder, 'pictures'));
    const truth = JSON.parse(readFileSync(join(data, 'coco/instances_val2017.json')));
    const images = [];
    const annotations = [];
    for (const { link, original } of links) {
      const image = truth.images.find(({ file_name }) => file_name === original);
      const id = images.length + 1;
      images.push({ ...image, id, file_name: link });
      for (const object of truth.annotations.filter(({ image_id }) => image_id === image.id))
        annotations.push({ ...object, id: annotations.length + 1, image_id: id });
    }
    writeFileSync(join(folder, 'instances.json'), JSON.stringify({ ...truth, images, annotations }));
  },
});

const peers = (label, needs) => [{ label, needs, script: 'peers/whole.py' }];
const onnx = (label) => peers(`${label}, ONNX Runtime`, 'onnxruntime');
const metric = (name) => (result) => [result.verification.metrics[name]];
const labelled = (labels) => (input) => ({ input: join(input, 'pictures'), labels: join(input, labels) });

const liteRt = peers('OpenCV, LiteRT', 'ai_edge_litert');
const classifiers = [
  { name: 'squeezenet', model: 'SqueezeNet_fp16.onnx', peers: onnx('OpenCV') },
  ...[
    { name: 'mobilenet-0.25', model: 'mobilenet_v1_0.25_128_quant.tflite', peers: liteRt },
    { name: 'mobilenet-v2', model: 'mobilenet_v2_1.0_224_quant.tflite', peers: liteRt },
  ].flatMap((each) => [
    { ...each, name: `${each.name}-wasm`, flags: { runtime: 'litert' } },
    { ...each, name: `${each.name}-native`, flags: { runtime: 'litert-native' } },
  ]),
].map((each) => ({ ...each, places: labelled('labels.txt'), figures: metric('top1'), tolerance: 0.01 }));

const coco = { input: located(2000), tolerance: 0.001 };

const regressor = (format, flags) => ({
  name: `regressor-${format}`,
  pipeline: 'array',
  input: generated('rows', 1e6),
  places: (input) => ({ input: join(input, `rows.${format}`), model: join(input, 'model.onnx'), output: undefined }),
  flags,
  figures: metric('r2'),
  tolerance: 1e-6,
  peers: onnx('numpy'),
});

export const cases = [
  ...classifiers.map((each) => ({ ...each, input: classified(5000) })),
  {
    ...coco,
    name: 'yolox',
    pipeline: 'yolox',
    model: 'yolox_nano.onnx',
    places: labelled('instances.json'),
    figures: metric('map'),
    peers: onnx('OpenCV, pycocotools'),
  },
  {
    ...coco,
    name: 'deeplab',
    model: 'deeplabv3_257.onnx',
    places: labelled('masks'),
    figures: metric('miou'),
    peers: onnx('OpenCV'),
  },
  {
    name: 'phasenet-picks',
    pipeline: 'phasenet',
    model: 'phasenet.onnx',
    input: generated('days', 4),
    figures: ({ verification }) => [verification.predictions],
    tolerance: 0,
    peers: onnx('ObsPy'),
  },
  regressor('npz', { key: 'x', labels: 'key:y' }),
  regressor('csv', { labels: 'column:target' }),
  ...classifiers.map((each) => ({ ...each, name: `${each.name}-200`, table: 'short', input: classified(200) })),
].map((each) => ({ ...each, flags: { ...each.flags, verify: true, json: true } }));
