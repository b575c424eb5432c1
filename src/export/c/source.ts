// The pieces of a C header. Each step is a function that gives one value from those of the step before, so nothing is stored.
import { floatLiteral } from '../../formats/c-source.js';
import type { Size } from '../../kernels/raster.js';

const LINE_LENGTH = 116;

/** The values after some step. */
export interface Layer extends Size {
  channels: number;
  /** The C type of a value. */
  type: string;
  /** A C expression for one value. */
  at(y: string, x: string, c: string): string;
}

export const single = (value: number): string => floatLiteral(Math.fround(value), 'float32');

const SHARED = {
  clamp: `static inline int preprocess_clamp(int value, int low, int high) {
  return value < low ? low : value > high ? high : value;
}`,
  times: `/* A product that is rounded by itself. Without volatile, a compiler may fuse it with the next addition. */
static inline float preprocess_times(float a, float b) {
  volatile float product = a * b;
  return product;
}`,
  round: `/* To the nearest integer, and a half to the even one. */
static inline int preprocess_round(float value) {
  int whole = (int)value;
  float rest = value - (float)whole;
  if (rest > 0.5f || (rest == 0.5f && whole % 2 != 0)) return whole + 1;
  if (rest < -0.5f || (rest == -0.5f && whole % 2 != 0)) return whole - 1;
  return whole;
}`,
  half: `/* The bits of the nearest float16. */
static inline uint16_t preprocess_half(float value) {
  union { float value; uint32_t bits; } given;
  uint32_t sign, size;
  given.value = value;
  sign = given.bits >> 16 & 0x8000u;
  size = given.bits & 0x7fffffffu;
  if (size >= 0x477ff000u) return (uint16_t)(sign | 0x7c00u);
  if (size >= 0x38800000u) return (uint16_t)(sign | (size - 0x38000000u + 0xfffu + (size >> 13 & 1u)) >> 13);
  return (uint16_t)(sign | (uint32_t)preprocess_round((sign ? -value : value) * 16777216.0f));
}`,
};

function wrapped(items: readonly string[]): string {
  const lines = [''];
  for (const item of items) {
    const line = `${lines.at(-1)} ${item},`;
    if (line.length > LINE_LENGTH) lines.push(` ${item},`);
    else lines[lines.length - 1] = line;
  }
  return lines.map((line) => ` ${line}`).join('\n');
}

export class CSource {
  readonly #tables: string[] = [];
  readonly #functions: string[] = [];

  /** Adds a table, and gives its name. */
  table(title: string, type: string, values: readonly (string | number)[]): string {
    const name = `preprocess_${title}_${this.#tables.length + 1}`;
    this.#tables.push(`static const ${type} ${name}[${values.length}] = {\n${wrapped(values.map(String))}\n};`);
    return name;
  }

  /** Adds a function of `y`, `x` and `c`. */
  layer(title: string, comment: string, made: Omit<Layer, 'at'>, body: readonly string[]): Layer {
    const name = `preprocess_${title}_${this.#functions.length + 1}`;
    const unused = ['rgb', 'y', 'x', 'c'].filter((each) => !new RegExp(`\\b${each}\\b`).test(body.join()));
    const lines = [...unused.map((each) => `(void)${each};`), ...body].map((line) => `  ${line}`);
    const head = `static inline ${made.type} ${name}(const uint8_t *rgb, int y, int x, int c) {`;
    this.#functions.push([`/* ${comment} */`, head, ...lines, '}'].join('\n'));
    return { ...made, at: (y, x, c) => `${name}(rgb, ${y}, ${x}, ${c})` };
  }

  /** The tables, the shared functions that are called, and the steps. */
  toString(): string {
    const steps = this.#functions.join('\n\n');
    const calls = steps.includes('preprocess_half(') ? steps + SHARED.half : steps;
    const shared = Object.entries(SHARED).filter(([name]) => calls.includes(`preprocess_${name}(`));
    return [...this.#tables, ...shared.map(([, text]) => text), steps].join('\n\n');
  }
}
