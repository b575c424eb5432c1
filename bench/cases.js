import { here } from './inputs.js';

const python = (label) => ({ label, script: 'peers.py' });
const sharp = { label: 'sharp', script: 'sharp-peer.js', approximate: true };
const dali = { label: 'DALI', script: 'dali_peer.py', approximate: true, needs: 'nvidia.dali' };

const mlperf = { pipeline: 'mlperf-resnet50', kept: 0.875 };
const torchvision = { pipeline: 'torchvision-imagenet', kept: 0.875 };

/**
 * The first peer is the reference: its files must equal ours, or lie within `tolerance`, unless it is `approximate`.
 * A peer's recipe has the pipeline's name. `kept` is the share of a picture's short side that a centre crop keeps.
 */
export const cases = [
  { ...mlperf, input: 'pictures', peers: [python('OpenCV'), sharp, dali] },
  { ...torchvision, input: 'pictures', peers: [python('Pillow'), sharp, dali] },
  { ...mlperf, name: '12-megapixel', input: 'photographs', peers: [python('OpenCV'), sharp, dali] },
  { ...mlperf, name: 'png', input: 'pngs', peers: [python('OpenCV'), sharp, dali] },
  { pipeline: 'mlperf-mobilenet', input: 'pictures', kept: 0.875, peers: [python('OpenCV')] },
  { pipeline: 'caffe-imagenet', input: 'pictures', kept: 0.875, peers: [python('OpenCV')] },
  {
    pipeline: 'ascend-aipp',
    flags: { aipp: here('nv12.cfg'), target: 'ais-bench' },
    input: 'pictures',
    kept: 0.875,
    peers: [{ ...python('Pillow + OpenCV'), approximate: true }],
  },
  { pipeline: 'image', input: 'pictures', kept: 1, peers: [python('Pillow')] },
  { pipeline: 'huggingface', flags: { processor: here('vit.json') }, input: 'pictures', peers: [python('Pillow')] },
  { pipeline: 'yolo-letterbox', input: 'fewPictures', peers: [python('OpenCV')] },
  { pipeline: 'mlperf-retinanet', input: 'fewPictures', tolerance: 1, peers: [python('Pillow + OpenCV')] },
  { pipeline: 'phasenet', input: 'stationDays', tolerance: 1e-5, peers: [python('ObsPy')] },
  { pipeline: 'seisbench-phasenet', input: 'stationDays', tolerance: 1e-5, peers: [python('ObsPy')] },
  { pipeline: 'gpd', flags: { target: 'stacked' }, input: 'stationHours', tolerance: 1e-5, peers: [python('ObsPy')] },
  { pipeline: 'signal', flags: { shape: [1, 2, 16000] }, input: 'recordings', peers: [python('SciPy')] },
  { pipeline: 'array', flags: { shape: [1, 3, 3000], dtype: 'float32' }, input: 'stacks', peers: [python('numpy')] },
].map((each) => ({ name: each.pipeline, flags: {}, ...each }));
