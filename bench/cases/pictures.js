import { derivedPictures, here, linkedPictures } from '../inputs.js';

const python = (label) => ({ label, script: 'peers/pictures.py' });
const sharp = { label: 'sharp', script: 'peers/sharp.js', approximate: true };
const dali = { label: 'DALI', script: 'peers/dali.py', approximate: true, needs: 'nvidia.dali' };
const torch = { label: 'torchvision, uint8', script: 'peers/torch_uint8.py', approximate: true, needs: 'torchvision' };

const many = linkedPictures(5100);
const some = linkedPictures(2040);
/** For recipes whose tensors take megabytes. */
const few = linkedPictures(612);

export const cases = [
  { pipeline: 'mlperf-resnet50', input: many, peers: [python('OpenCV'), sharp, dali] },
  { pipeline: 'torchvision-imagenet', input: many, peers: [python('Pillow'), torch, dali] },
  { pipeline: 'mlperf-mobilenet', input: many, peers: [python('OpenCV')] },
  { pipeline: 'caffe-imagenet', input: many, peers: [python('OpenCV')] },
  { pipeline: 'yolo-letterbox', input: few, peers: [python('OpenCV')] },
  { pipeline: 'mlperf-retinanet', input: few, tolerance: 1, peers: [python('Pillow + OpenCV')] },
  { pipeline: 'image', input: some, peers: [python('Pillow')] },
  { pipeline: 'huggingface', flags: { processor: here('cases/vit.json') }, input: some, peers: [python('Pillow')] },
  {
    pipeline: 'ascend-aipp',
    flags: { aipp: here('cases/nv12.cfg'), target: 'ais-bench' },
    input: some,
    peers: [{ ...python('Pillow + OpenCV'), approximate: true }],
  },
  {
    name: '12-megapixel',
    pipeline: 'mlperf-resnet50',
    input: derivedPictures('photographs', 48),
    peers: [python('OpenCV'), sharp],
  },
  { name: 'png', pipeline: 'mlperf-resnet50', input: derivedPictures('pngs', 1020), peers: [python('OpenCV')] },
];
