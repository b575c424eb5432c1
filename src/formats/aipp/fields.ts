// The fields of aipp_op in Huawei's insert_op.proto, with the ranges of ATC's template.
import { FLOAT16_MAX } from '../../tensor/dtype.js';

export type AippValue = number | boolean | string;
/** One aipp_op block as written: no defaults, enums by name. */
export type AippFields = Readonly<Record<string, AippValue>>;

export type FieldType =
  | { kind: 'bool' | 'string' }
  | { kind: 'enum'; names: readonly string[] }
  | { kind: 'int' | 'float'; min: number; max: number };

/** By their numbers. */
const inputFormats = `UNDEFINED YUV420SP_U8 XRGB8888_U8 RGB888_U8 YUV400_U8 NC1HWC0DI_FP16 NC1HWC0DI_S8
  ARGB8888_U8 YUYV_U8 YUV422SP_U8 AYUV444_U8 RAW10 RAW12 RAW16 RAW24
  RGB16 RGB20 RGB24 RGB8_IR RGB16_IR RGB24_IR`.split(/\s+/);

const int = (min: number, max: number): FieldType => ({ kind: 'int', min, max });
const float = (min: number, max: number): FieldType => ({ kind: 'float', min, max });
const each = (names: string[], type: FieldType) => names.map((name): [string, FieldType] => [name, type]);
export const numbered = (prefix: string, count: number): string[] =>
  Array.from({ length: count }, (_, i) => `${prefix}${i}`);
export const matrixFields = [0, 1, 2].flatMap((row) => numbered(`matrix_r${row}c`, 3));
export const paddingFields = ['left', 'right', 'top', 'bottom'].map((edge) => `${edge}_padding_size`);

export const fieldTypes: ReadonlyMap<string, FieldType> = new Map([
  ['aipp_mode', { kind: 'enum', names: ['undefined', 'static', 'dynamic'] }],
  ['input_format', { kind: 'enum', names: inputFormats }],
  ['related_input_name', { kind: 'string' }],
  ['raw_rgbir_to_f16_n', int(0, 31)],
  ...each(['related_input_rank', 'input_edge_idx', 'max_src_image_size'], int(0, 2 ** 32 - 1)),
  ...each(['csc_switch', 'rbuv_swap_switch', 'ax_swap_switch', 'crop', 'resize', 'padding'], { kind: 'bool' }),
  ...each(['support_rotation', 'single_line_mode'], { kind: 'bool' }),
  ...each(
    ['src_image_size', 'crop_size', 'resize_output'].flatMap((name) => [`${name}_w`, `${name}_h`]),
    int(0, 4096),
  ),
  ...each(['load_start_pos_w', 'load_start_pos_h'], int(0, 4095)),
  ...each(paddingFields, int(0, 32)),
  ...each([...numbered('mean_chn_', 4), ...numbered('input_bias_', 3), ...numbered('output_bias_', 3)], int(0, 255)),
  ...each(numbered('min_chn_', 4), float(0, 255)),
  ...each([...numbered('var_reci_chn_', 4), 'padding_value', 'cpadding_value'], float(-FLOAT16_MAX, FLOAT16_MAX)),
  ...each(matrixFields, int(-32768, 32767)),
]);

/** What is wrong with a value for a field, if anything. */
export function faultOf(name: string, value: AippValue, type: FieldType): string | undefined {
  switch (type.kind) {
    case 'bool':
      return typeof value === 'boolean' ? undefined : `${name} is true or false, not ${value}.`;
    case 'string':
      return undefined;
    case 'enum':
      return type.names.includes(value as string)
        ? undefined
        : `${name} cannot be ${value}. Valid: ${type.names.slice(1, 5).join(', ')}.`;
    default:
      if (typeof value !== 'number' || Number.isNaN(value)) return `${name} takes a number, not ${value}.`;
      if (type.kind === 'int' && !Number.isInteger(value)) return decimalFault(name, String(value));
      return value < type.min || value > type.max
        ? `${name} is ${value}; its range is ${type.min} to ${type.max}.`
        : undefined;
  }
}

export function decimalFault(name: string, text: string): string {
  const remedy = name.startsWith('mean_chn') ? ` Put a mean with a fraction in ${name.replace('mean', 'min')}.` : '';
  return `${name} takes an integer, and ${text} is a decimal.${remedy}`;
}
