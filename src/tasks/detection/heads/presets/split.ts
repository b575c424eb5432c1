// The families that give finished detections as separate outputs for boxes, classes and scores.
import type { Outputs } from '../../../outputs.js';
import { decode } from '../decode.js';
import type { Field } from '../description.js';
import type { Preset } from '../head.js';
import { listed } from './listed.js';

const APART: Field[][] = [['box'], ['class'], ['score']];
const COUNTED: Field[][] = [...APART, ['count']];

const hasName = (outputs: Outputs, pattern: RegExp) => outputs.some(({ name }) => pattern.test(name));
const isTensorFlow = (outputs: Outputs) => hasName(outputs, /^detection_classes/);
const isTensorRt = (outputs: Outputs) => hasName(outputs, /^(det_boxes|num_dets|nmsed_boxes)/);
const hasPixels = (outputs: Outputs) => decode(listed(COUNTED), outputs, undefined, { score: 0 })?.units === 'input';

export const ssd: Preset = {
  name: 'ssd',
  form: 'boxes [N, 4], classes, scores and a count',
  rules: { score: 0 },
  fit: 'stretched',
  propose: (outputs) => [
    {
      // TensorFlow's exporter adds the 1 that TFLite's operator leaves to the caller.
      description: listed(COUNTED, { yFirst: true, ids: isTensorFlow(outputs) ? 0 : 1 }),
      isUsual: !isTensorRt(outputs),
    },
  ],
};

export const efficientNms: Preset = {
  name: 'efficient-nms',
  form: 'a count, boxes [N, 4] with x first, scores and classes',
  rules: { score: 0 },
  fit: 'letterboxed in the centre',
  propose: (outputs) => [
    { description: listed(COUNTED), isUsual: isTensorRt(outputs) || (!isTensorFlow(outputs) && hasPixels(outputs)) },
  ],
};

export const retinanet: Preset = {
  name: 'retinanet',
  form: 'boxes [N, 4], labels and scores',
  rules: { score: 0.05 },
  fit: 'stretched',
  propose: () => [{ description: listed(APART, { units: 'pixels', ids: 0 }), isUsual: true }],
};

export const mmdeploy: Preset = {
  name: 'mmdeploy',
  form: 'boxes with their scores [N, 5], and labels',
  rules: { score: 0 },
  fit: 'letterboxed at the top left',
  propose: () => [{ description: listed([['box', 'score'], ['class']]), isUsual: true }],
};
