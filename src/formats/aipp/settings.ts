// What an aipp_op block means, with ATC's defaults and the checks that span several fields.
import { DataError, suggest } from '../../errors.js';
import { grouped } from '../../wording.js';
import { isComment, MODEL_ORDER } from './comments.js';
import { type AippFields, faultOf, fieldTypes, matrixFields, numbered, paddingFields } from './fields.js';

const bytesPerPixel = { YUV420SP_U8: 1.5, XRGB8888_U8: 4, RGB888_U8: 3, YUV400_U8: 1 };
export type AippFormat = keyof typeof bytesPerPixel;

export interface AippSize {
  width: number;
  height: number;
}

export interface Aipp {
  format: AippFormat;
  /** A length is 0 where the config leaves it to the model. */
  source: AippSize;
  crop?: AippSize & { left: number; top: number };
  padding: { left: number; right: number; top: number; bottom: number; value: number };
  swapRbUv: boolean;
  /** In XRGB8888, the unused byte is the first rather than the last. */
  fillerFirst: boolean;
  /** By rows, in 256ths. */
  csc?: { matrix: number[]; inputBias: number[]; outputBias: number[] };
  mean: number[];
  min: number[];
  varReci: number[];
  modelOrder?: 'rgb' | 'bgr';
}

/** Carries the field at fault, so that a reader can add its line. */
export class AippFault extends DataError {
  constructor(
    readonly field: string,
    message: string | string[],
  ) {
    super(message);
  }
}

// ATC fills these in element by element: BT.601 narrow range, to BGR from YUV and to YUV from the rest.
const YUV_TO_BGR = [298, 516, 0, 298, -100, -208, 298, 0, 409];
const RGB_TO_YUV = [66, 129, 25, -38, -74, 112, 112, -94, -18];
const BIAS = [16, 128, 128];

export function checkField(name: string, value: AippFields[string]): void {
  const type = fieldTypes.get(name);
  const fault = type
    ? faultOf(name, value, type)
    : `unknown field "${name}". ${suggest(name, [...fieldTypes.keys()]).replace(/ ?Valid:.*/, '')}`;
  if (fault) throw new AippFault(name, fault.trim());
}

export function dynamicAdvice(fields: AippFields): string[] {
  return [
    `the AIPP config is dynamic: it only limits the input to ${grouped(Number(fields.max_src_image_size ?? 0))} bytes a batch.`,
    'The input_format, src_image_size_w and src_image_size_h, and any crop, matrix and means, are set at run time.',
    "Give the file that holds them as --aipp: the .config file of ais_bench's --aipp_config.",
  ];
}

function checkGeometry({ format, source, crop, padding }: Aipp): void {
  const padded = padding.left + padding.right + padding.top + padding.bottom > 0;
  for (const [axis, length, start, cropLength] of [
    ['w', source.width, crop?.left ?? 0, crop?.width],
    ['h', source.height, crop?.top ?? 0, crop?.height],
  ] as const) {
    const size = `src_image_size_${axis}`;
    const position = `load_start_pos_${axis}`;
    const cropSize = `crop_size_${axis}`;
    if (length === 0 && (crop || padded))
      throw new AippFault(crop ? 'crop' : 'padding', `${size} is needed with a crop or padding.`);
    if (axis === 'w' && length === 1) throw new AippFault(size, `${size} must be at least 2.`);
    if (cropLength === 0 && padded) throw new AippFault('crop', `${cropSize} is needed with padding.`);
    if (cropLength !== undefined && start + Math.max(cropLength, 1) > length) {
      throw new AippFault(
        cropSize,
        `the crop lies outside the source: ${position} ${start} + ${cropSize} ${cropLength} is more than ${size} ${length}.`,
      );
    }
    for (const [name, value] of format === 'YUV420SP_U8'
      ? ([
          [size, length],
          [position, start],
        ] as const)
      : []) {
      if (value % 2 !== 0) throw new AippFault(name, `${name} is ${value}, and YUV420SP needs it even.`);
    }
  }
}

/** The settings of a static block. Throws where ATC would refuse it. */
export function aippOf(fields: AippFields): Aipp {
  for (const [name, value] of Object.entries(fields)) if (!isComment(name)) checkField(name, value);
  if (fields.aipp_mode === 'dynamic') throw new AippFault('aipp_mode', dynamicAdvice(fields));
  const format = fields.input_format as AippFormat | undefined;
  if (!format || !Object.hasOwn(bytesPerPixel, format)) {
    const supported = Object.keys(bytesPerPixel).join(', ');
    throw new AippFault(
      'input_format',
      `input_format ${format ? `${format} is not supported by AIPP` : 'is missing'}. Valid: ${supported}.`,
    );
  }
  if (fields.resize)
    throw new AippFault(
      'resize',
      'resize is reserved and AIPP does not support it. Remove it: the host does all resizing.',
    );
  if (fields.csc_switch && format === 'YUV400_U8')
    throw new AippFault('csc_switch', 'csc_switch cannot be on with YUV400_U8.');
  if (fields.ax_swap_switch && format !== 'XRGB8888_U8')
    throw new AippFault('ax_swap_switch', 'ax_swap_switch needs XRGB8888_U8.');

  const number = (name: string) => Number(fields[name] ?? 0);
  const list = (names: string[], defaults: number[]) =>
    names.map((name, i) => Number(fields[name] ?? defaults[i] ?? 0));
  const extent = (name: string) => ({ width: number(`${name}_w`), height: number(`${name}_h`) });
  const [left = 0, right = 0, top = 0, bottom = 0] = fields.padding ? list(paddingFields, []) : [];
  const yuv = format === 'YUV420SP_U8';
  const aipp: Aipp = {
    format,
    source: extent('src_image_size'),
    crop: fields.crop
      ? { left: number('load_start_pos_w'), top: number('load_start_pos_h'), ...extent('crop_size') }
      : undefined,
    padding: { left, right, top, bottom, value: number('padding_value') },
    swapRbUv: Boolean(fields.rbuv_swap_switch),
    fillerFirst: Boolean(fields.ax_swap_switch),
    csc: fields.csc_switch
      ? {
          matrix: list(matrixFields, yuv ? YUV_TO_BGR : RGB_TO_YUV),
          inputBias: yuv ? list(numbered('input_bias_', 3), BIAS) : [0, 0, 0],
          outputBias: yuv ? [0, 0, 0] : list(numbered('output_bias_', 3), BIAS),
        }
      : undefined,
    mean: list(numbered('mean_chn_', 3), []),
    min: list(numbered('min_chn_', 3), []),
    varReci: list(numbered('var_reci_chn_', 3), [1, 1, 1]),
    ...(fields[MODEL_ORDER] && { modelOrder: fields[MODEL_ORDER] === 'BGR' ? 'bgr' : 'rgb' }),
  };
  checkGeometry(aipp);
  return aipp;
}

/** Fills in the lengths that a config leaves to the model. */
export function withModelSize(fields: AippFields, model: AippSize): AippFields {
  const name = fields.crop ? 'crop_size' : 'src_image_size';
  return {
    ...fields,
    [`${name}_w`]: fields[`${name}_w`] || model.width,
    [`${name}_h`]: fields[`${name}_h`] || model.height,
  };
}

export function isSized({ source, crop }: Aipp): boolean {
  const { width, height } = crop ?? source;
  return width * height > 0;
}

export const sourceBytes = ({ format, source }: Aipp): number => source.width * source.height * bytesPerPixel[format];

/** What the model sees. A matrix that gives grey leaves the other two channels empty. */
export function outputOf({ format, source, crop, padding, csc }: Aipp): AippSize & { channels: number } {
  const { width, height } = crop ?? source;
  const grey = format === 'YUV400_U8' || csc?.matrix.slice(3).every((weight) => weight === 0);
  return {
    width: width + padding.left + padding.right,
    height: height + padding.top + padding.bottom,
    channels: grey ? 1 : 3,
  };
}

export function formatName({ format, swapRbUv }: Aipp): string {
  if (format !== 'YUV420SP_U8') return format.replace('_U8', '');
  return swapRbUv ? 'NV21' : 'NV12';
}

export const describeSource = (aipp: Aipp): string => `${aipp.source.width}x${aipp.source.height} ${formatName(aipp)}`;
