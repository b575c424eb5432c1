// `model_info`, in an IR or among ONNX's properties, tells OpenVINO's Model API what to do with BGR pixels before the model.
import type { Preprocessing } from '../model.js';
import { type Claims, numbersIn } from './claims.js';

const GEOMETRIES = new Map<unknown, Preprocessing['geometry']>([
  ['standard', 'stretch'],
  ['crop', 'crop-first'],
  ['fit_to_window', 'top-left'],
  ['fit_to_window_letterbox', 'letterbox'],
]);

const RESAMPLERS = new Map<unknown, Preprocessing['resampler']>([
  ['CUBIC', 'opencv-cubic'],
  ['NEAREST', 'opencv-nearest'],
]);

const LETTERBOXED = { resize_type: 'fit_to_window_letterbox' };

/** What the Model API's wrapper for each `model_type` takes where the model says nothing. */
const DEFAULTS: [type: RegExp, values: Record<string, string>][] = [
  [/^yolo(v5|v8|11)$/i, { ...LETTERBOXED, pad_value: '114', reverse_input_channels: 'True', scale_values: '255' }],
  [/^yolo(v4|x)$/i, LETTERBOXED],
  // Ultralytics writes this type for all its models, and leaves out the resize_type of a classifier, which it crops.
  [/^yolo$/i, {}],
  [/./, { resize_type: 'standard' }],
];

const isOn = (text = '') => /^(yes|true)$/i.test(text);

export function modelInfo(read: (key: string) => string | undefined, origin: string): Claims {
  const [, defaults = {}] = DEFAULTS.find(([type]) => type.test(read('model_type') ?? '')) ?? [];
  const value = (key: string) => read(key)?.trim() || defaults[key];
  const classes = value('labels')?.split(/\s+/);
  // The graph then begins with all of these steps.
  if (isOn(value('embedded_processing')))
    return { classes, preprocessing: { origin, channels: 'BGR', mean: [0], std: [1] } };

  const mean = numbersIn(value('mean_values'));
  const std = numbersIn(value('scale_values'));
  const geometry = GEOMETRIES.get(value('resize_type'));
  if (!geometry && mean.length + std.length === 0) return { classes };
  const isPadded = geometry === 'letterbox' || geometry === 'top-left';
  return {
    classes,
    preprocessing: {
      origin,
      channels: isOn(value('reverse_input_channels')) ? 'RGB' : 'BGR',
      mean: mean.length > 0 ? mean : [0],
      std: std.length > 0 ? std : [1],
      geometry,
      fill: isPadded ? (numbersIn(value('pad_value'))[0] ?? 0) : undefined,
      resampler: RESAMPLERS.get(value('interpolation_mode')),
    },
  };
}
