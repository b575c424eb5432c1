import type { Preset } from '../head.js';
import { blazeface, boxesAndScores, fcos, nanodet, scrfd, ultraface, yolov8Cut, yoloxCut } from './anchor-free.js';
import { fastestV2, ssdCut, yolov2, yolov3, yolov5Cut } from './anchored.js';
import { deformableDetr, detr } from './detr.js';
import { detectionOutput, endToEnd, hailo, paddle, rtDetr, yolov7 } from './listed.js';
import { efficientNms, mmdeploy, retinanet, ssd } from './split.js';
import { yolov5, yolov8, yolox } from './yolo.js';

/** Where the labels cannot tell two readings apart, the earlier preset's is taken. */
export const presets: readonly Preset[] = [
  yolov5,
  yolov8,
  yolox,
  endToEnd,
  ssd,
  detectionOutput,
  detr,
  deformableDetr,
  retinanet,
  efficientNms,
  mmdeploy,
  yolov7,
  rtDetr,
  paddle,
  hailo,
  yolov8Cut,
  nanodet,
  yolov5Cut,
  yolov3,
  yolov2,
  fastestV2,
  yoloxCut,
  ultraface,
  boxesAndScores,
  blazeface,
  scrfd,
  ssdCut,
  fcos,
];
