import { DataError } from '../errors.js';
import { bufferOf } from '../formats/bytes.js';
import { cTypeOf, floatLiteral, literalsOf, stringLiteral } from '../formats/c-source.js';
import { allocate, type TensorData } from '../tensor/dtype.js';
import { byteCount, elementCount, formatSpec, isKnown } from '../tensor/tensor.js';
import { byteSize, shellWord } from '../wording.js';
import { refuseAipp, refuseUneven } from './refusals.js';
import type { Pack, SampleType, SinkSpec } from './sink.js';
import type { Dataset, Target } from './target.js';

/** About all the flash that a microcontroller can spare for test data. */
const LARGE_BYTES = 500e3;
const NO_LABEL = -1;

const NAMED_VALUES = new Map<string, number | bigint>([
  ['NAN', Number.NaN],
  ['INFINITY', Number.POSITIVE_INFINITY],
  ['-INFINITY', Number.NEGATIVE_INFINITY],
  // Its digits alone would be too large for a signed literal.
  ['INT64_MIN', -(2n ** 63n)],
]);

const identifierOf = (name: string) => name.replace(/\W/g, '_').replace(/^(?=[\d_])/, 'output_');

function read(stored: Uint8Array, layout: SampleType): TensorData {
  const data = allocate(layout.dtype, elementCount(layout.shape));
  const literals = /^ *\{(.*)\},\n$/s.exec(bufferOf(stored).toString('latin1'))?.[1]?.split(',') ?? [];
  if (literals.length !== data.length) {
    throw new DataError(`no longer holds a row of ${formatSpec(layout)} where it did. Repeat the run command.`);
  }
  const parse = layout.dtype.endsWith('int64') ? BigInt : Number;
  for (const [i, literal] of literals.entries())
    data[i] = NAMED_VALUES.get(literal) ?? parse(literal.replace(/[fu]$/, ''));
  return data;
}

function head({ name, spec }: SinkSpec, { subset, count }: Pack): string {
  const { dtype, shape, quantization } = spec;
  const array = identifierOf(name);
  const macro = identifierOf(name).toUpperCase();
  const guard = `${macro}_${identifierOf(subset).toUpperCase()}_H`;
  const [scale, ...otherScales] = quantization?.scale ?? [];
  const [zeroPoint, ...otherZeroPoints] = quantization?.zeroPoint ?? [];
  const isPerTensor = scale !== undefined && otherScales.length + otherZeroPoints.length === 0;
  const levels = `#define ${macro}_SCALE ${floatLiteral(Math.fround(scale ?? 1), 'float32')}\n#define ${macro}_ZERO_POINT (${zeroPoint})\n`;
  return `/* Written by tensorprep. Each row is one sample, ${formatSpec(spec)} in C order. */
#ifndef ${guard}
#define ${guard}

${dtype === 'float32' || dtype === 'float64' ? '#include <math.h>\n' : ''}#include <stdint.h>

#ifndef TENSORPREP_ARRAY
#ifdef __GNUC__
#define TENSORPREP_ARRAY static __attribute__((aligned(16), unused))
#else
#define TENSORPREP_ARRAY static
#endif
#endif

#define ${macro}_COUNT ${count}
#define ${macro}_LENGTH ${isKnown(shape) ? elementCount(shape) : 0}
${isPerTensor ? levels : ''}
TENSORPREP_ARRAY const ${cTypeOf(dtype)} ${array}_data[${macro}_COUNT][${macro}_LENGTH] = {
`;
}

function tail({ name }: SinkSpec, samples: readonly { name: string; label?: number }[]): string {
  const array = identifierOf(name);
  const count = `${identifierOf(name).toUpperCase()}_COUNT`;
  return `};

/* ${NO_LABEL} where a sample has no class. */
TENSORPREP_ARRAY const int32_t ${array}_labels[${count}] = {${samples.map(({ label = NO_LABEL }) => label).join(',')}};

TENSORPREP_ARRAY const char *const ${array}_names[${count}] = {
${samples.map((sample) => `  ${stringLiteral(sample.name)},\n`).join('')}};

#endif
`;
}

function* warnings({ outputs, sources }: Dataset): Generator<string> {
  for (const { name, spec } of outputs) {
    const bytes = (byteCount(spec) ?? 0) * sources;
    if (bytes > LARGE_BYTES) {
      yield `"${name}" compiles to at least ${byteSize(bytes)}, which is a lot for a microcontroller. --sample or --limit takes fewer samples.`;
    }
  }
}

export const cArray: Target<'c-array'> = {
  name: 'c-array',
  summary: 'One <subset>.h per output, with the samples and their labels as const arrays, for microcontrollers.',
  convention: 'c-array',
  sink: (output) => ({
    encode: ({ dtype, data }) => [Buffer.from(`  {${literalsOf(data, dtype)}},\n`, 'latin1')],
    size: Number.POSITIVE_INFINITY,
    file: ({ subset }) => `${subset}.h`,
    head: (pack) => Buffer.from(head(output, pack)),
    tail: (_, samples) => Buffer.from(tail(output, samples)),
  }),
  read,
  refuseTensors: (spec) => refuseAipp(spec) ?? refuseUneven('the rows of a C array have one length', spec),
  warnings,
  usage: ({ subset, outputs }) => `cc -I ${shellWord(outputs[0].folder)} main.c, with #include "${subset}.h" in main.c`,
};
