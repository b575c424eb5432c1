// Recipes and frames for the tests of the exported forms.
import { exportRecipe } from '#dist/index.js';
import { resizeMethods } from '#dist/kernels/resample.js';
import { builtInPipelineNames, loadPipeline } from '#dist/pipeline/recipe/load.js';
import { file, newPath, text } from './scratch.js';
import { decode } from './tensors.js';

export const recipeOf = (...stages) => ({ stages: [decode(), ...stages] });

/** Exports, and gives the result with the file's text. */
export async function exported(from, to, { name = 'recipe', ...options } = {}) {
  const result = await exportRecipe(from, { to, output: newPath(name), ...options });
  return { ...result, text: text(result.output) };
}

const aippFor = (format, more = '') =>
  file(
    'aipp.cfg',
    `aipp_op { aipp_mode: static input_format: ${format} src_image_size_w: 32 src_image_size_h: 24 ${more} }`,
  );

const processor = file(
  'preprocessor_config.json',
  JSON.stringify({
    image_processor_type: 'ViTImageProcessor',
    size: { height: 32, width: 32 },
    image_mean: [0.5, 0.4, 0.3],
    image_std: [0.2, 0.3, 0.4],
  }),
);

/** Each built-in pipeline for pictures, and its variants, as `[title, pipeline, options]`. */
export async function builtInPictureRecipes() {
  const needed = {
    huggingface: { processor },
    'ascend-aipp': { aipp: aippFor('RGB888_U8', 'rbuv_swap_switch: true') },
  };
  const recipes = [];
  for (const name of builtInPipelineNames()) {
    const [chain] = (await loadPipeline(name, needed[name]?.processor)).chains.values();
    if (chain[0].stage.reads === 'picture') recipes.push([name, name, needed[name] ?? {}]);
  }
  return [
    ...recipes,
    ['an int8 letterbox', 'yolo-letterbox', { quantize: 'scale=0.003921569,zero-point=-128', shape: [1, 96, 96, 3] }],
    ['chw4', 'mlperf-resnet50', { emit: 'int8_chw4' }],
    ['float RetinaNet', 'mlperf-retinanet', { emit: 'fp32' }],
    ['grey float16', 'image', { shape: [1, 1, 28, 28], dtype: 'float16' }],
    ['NV12', 'ascend-aipp', { aipp: aippFor('YUV420SP_U8', 'csc_switch: true') }],
    ['XRGB', 'ascend-aipp', { aipp: aippFor('XRGB8888_U8') }],
    ['YUV400', 'ascend-aipp', { aipp: aippFor('YUV400_U8') }],
  ];
}

const scaled = { normalize: { divisor: 255, mean: [0.1, 0.5, 0.9], std: 0.3 } };
const stretched = { interpolate: { size: [21, 17] } };
const linear = { method: 'opencv-linear' };

/** Each option of the picture and value stages, as `[title, pipeline, options]`. */
export const pictureStageRecipes = [
  ...resizeMethods.map((method) => [{ resize: { size: [20, 30], method } }]),
  ...['line', 'height', 'keep'].map((mode) => [{ fit: { size: [24, 30], mode, fill: 7, ...linear } }]),
  [{ resize: { size: [30, 45], method: 'opencv-area' } }],
  [{ resize: { size: [130, 30], method: 'opencv-area' } }],
  [{ resize: { size: [41, 37], method: 'opencv-cubic' } }],
  [{ resize: { longSide: 33, sizing: 'nearest', ...linear } }, { pad: { multiple: 16, fill: [1, 2, 3] } }],
  [{ resize: { shortSide: 30, maxSide: 40, ...linear } }, { 'center-crop': { fraction: 0.7 } }],
  [
    { resize: { shortSide: 30, maxSide: 40, sizing: 'detr', ...linear } },
    scaled,
    { pad: { size: [48, 48], align: 'top-left' } },
  ],
  [{ resize: { longSide: 30, ...linear } }, scaled, { pad: { size: [48, 48] } }, 'pixel-mask'],
  [
    { fit: { size: [20, 24], cropFirst: true, cropRatio: 0.9, rounding: 'ceil', ...linear } },
    { flip: { direction: 'both' } },
  ],
  [{ fit: { size: [20, 24], align: 'top-left', ...linear } }, { pad: { margins: [1, 2, 3, 4], fill: 9 } }],
  [{ color: { order: 'bgr' } }, { fit: { size: [32, 32], mode: 'letterbox', fill: [1, 2, 3], ...linear } }, scaled],
  [{ 'center-crop': { square: 0.8 } }, { grayscale: { like: 'opencv', channels: 3 } }, 'flip'],
  [{ crop: { size: [9, 12], left: 3, top: 2 } }, { normalize: { mean: 100.1, std: 3, precision: 'float64' } }],
  [
    { interpolate: { size: [21, 17], like: 'opencv' } },
    scaled,
    { color: { order: 'bgr' } },
    { cast: { dtype: 'float16' } },
  ],
  [scaled, { interpolate: { size: [21, 17], antialias: true } }],
  ...['half-even', 'half-away', 'toward-zero', 'floor', 'truncate-sum'].map((rounding) => [
    { normalize: { mean: 128 } },
    stretched,
    { quantize: { scale: [0.5, 1, 2], zeroPoint: 3, rounding } },
    { layout: { axes: 'chw4' } },
  ]),
].map((stages) => [JSON.stringify(stages), recipeOf(...stages), {}]);

/** Wide, tall, and a whole multiple of the sizes above. */
export const FRAME_SIZES = [
  [375, 500],
  [131, 67],
  [60, 90],
];
