// What Ultralytics' and YOLOv5's exporters write: ONNX's properties, a metadata.yaml, or a file packed in a .tflite.
import { format, parse } from 'node:path';
import { parseDocument } from 'yaml';
import type { ModelContent, Port, Preprocessing } from '../model.js';
import { type Claims, classNames, isJsonObject, type Json } from './claims.js';
import { textBeside } from './hugging-face.js';

/** YOLOv5's classifiers take torchvision's means, and Ultralytics' later ones take none. */
const IMAGENET = { mean: [123.675, 116.28, 103.53], std: [58.395, 57.12, 57.375] };

const MASK_WEIGHTS = 32;

/** The value of a YAML or JSON text. Undefined where it is neither. */
function parseLoosely(text: string): unknown {
  const document = parseDocument(text, { uniqueKeys: false, logLevel: 'silent' });
  try {
    return document.errors.length > 0 ? undefined : document.toJS();
  } catch {
    return undefined;
  }
}

/** A Python literal is YAML, once its strings have double quotes (which allow escapes) and its tuples are lists. */
export function pythonLiteral(text: string): unknown {
  const yaml = text.replace(/"(?:[^"\\]|\\.)*"|'((?:[^'\\]|\\.)*)'|[()]|\bNone\b/g, (token, quoted?: string) => {
    if (quoted === undefined) return { '(': '[', ')': ']', None: 'null' }[token] ?? token;
    return `"${quoted.replace(/\\.|"/g, (part) => ({ "\\'": "'", '"': '\\"' })[part] ?? part)}"`;
  });
  return parseLoosely(yaml);
}

function sizeOf(imgsz: unknown): Preprocessing['size'] {
  const [height, width = height]: unknown[] = [imgsz].flat();
  return typeof height === 'number' && typeof width === 'number' ? [height, width] : undefined;
}

/** A head is named only where an output has its shape. `values` counts the classes and the extras. */
function headOf(outputs: readonly Port[], values: number, isV5: boolean, endToEnd: boolean): Claims['head'] {
  const has = (axis: number, length: number) =>
    outputs.some(({ shape }) => shape?.length === 3 && (shape[axis] ?? length) === length);
  if (endToEnd) return has(2, 6) ? 'end-to-end' : undefined;
  if (isV5) return has(2, 5 + values) ? 'yolov5' : undefined;
  return has(1, 4 + values) ? 'yolov8' : undefined;
}

/** YOLOv5 crops with OpenCV before it resizes. Ultralytics uses torchvision, and crops only to a square. */
function classifierGeometry(isV5: boolean, size: Preprocessing['size']): Pick<Preprocessing, 'geometry' | 'resampler'> {
  if (isV5) return { geometry: 'crop-first' };
  return size?.[0] === size?.[1] ? { geometry: 'center-crop' } : { geometry: 'stretch', resampler: 'pillow-bilinear' };
}

/** Newer exports name the head. Older ones name the network only in "Ultralytics rtdetr-l model trained on ...". */
const isRtDetr = ({ head, description }: Json) =>
  head ? /^RTDETR/.test(String(head)) : /^Ultralytics \S*rt-?detr/i.test(String(description));

/** How many values follow the class scores. Undefined for turned boxes, which must not be read as upright ones. */
function extrasOf(task: unknown, joints: unknown): number | undefined {
  if (task === 'pose') return Array.isArray(joints) ? joints[0] * joints[1] : undefined;
  return task === 'segment' ? MASK_WEIGHTS : undefined;
}

/** The values are either parsed already, or Python literals. */
export function ultralytics(metadata: unknown, outputs: readonly Port[]): Claims | undefined {
  if (!isJsonObject(metadata) || !('stride' in metadata || 'imgsz' in metadata)) return undefined;
  const value = (key: string, from: Json = metadata) =>
    typeof from[key] === 'string' ? pythonLiteral(from[key]) : from[key];
  const classes = classNames(value('names'));
  if (!classes) return undefined;

  // YOLOv5 writes only the stride and the names.
  const isV5 = metadata.task === undefined;
  const classifies = isV5 ? outputs.every(({ shape }) => shape?.length === 2) : metadata.task === 'classify';
  const size = sizeOf(value('imgsz'));
  const preprocessing: Preprocessing = {
    origin: isV5 ? "YOLOv5's metadata" : "Ultralytics' metadata",
    channels: value('channels') === 1 ? 'gray' : 'RGB',
    ...(isV5 && classifies ? structuredClone(IMAGENET) : { mean: [0], std: [255] }),
    size,
    ...(classifies ? classifierGeometry(isV5, size) : { geometry: isRtDetr(metadata) ? 'stretch' : 'letterbox' }),
  };
  if (classifies) return { task: 'classification', classes, preprocessing };
  if (isRtDetr(metadata)) return { task: 'detection', head: 'rt-detr', classes, preprocessing };
  if (!isV5 && metadata.task !== 'detect') {
    const extras = extrasOf(metadata.task, value('kpt_shape'));
    const head = extras === undefined ? undefined : headOf(outputs, classes.length + extras, false, false);
    return { head, classes, preprocessing };
  }
  const args = value('args');
  const endToEnd = value('end2end') === true || (isJsonObject(args) && value('nms', args) === true);
  return { task: 'detection', head: headOf(outputs, classes.length, isV5, endToEnd), classes, preprocessing };
}

/** Ultralytics writes metadata.yaml, and YOLOv5 a file named after the model. One that does not fit is another model's. */
export function ultralyticsBeside(path: string, { inputs, outputs }: ModelContent): Claims | undefined {
  const { dir, name } = parse(path);
  const text = textBeside(format({ dir, base: 'metadata.yaml' })) ?? textBeside(format({ dir, name, ext: '.yaml' }));
  const claims = ultralytics(text && parseLoosely(text), outputs);
  const has = (ports: readonly Port[], length: number) =>
    ports.some(({ shape }) => shape?.slice(1).some((each) => (each ?? length) === length) ?? true);
  const fitsSize = claims?.preprocessing?.size?.every((side) => has(inputs, side)) ?? true;
  const fitsTask =
    claims?.task === 'classification'
      ? has(outputs, claims.classes?.length ?? 0)
      : outputs.some(({ shape }) => shape?.length !== 2);
  return fitsSize && fitsTask ? claims : undefined;
}
