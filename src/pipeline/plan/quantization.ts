// Gives a chain the quantisation that --quantize or the model asks for.
import { DataError, UsageError } from '../../errors.js';
import type { Demand } from '../../models/demand.js';
import { isFloat } from '../../tensor/dtype.js';
import { formatSpec, type Quantization, type TensorSpec } from '../../tensor/tensor.js';
import { addedStep, type Chain, isStage, type Step, specOf } from '../recipe/pipeline.js';
import type { Fitting } from './fit.js';

const SYNTAX =
  'Give --quantize model, --quantize raw, or --quantize scale=S,zero-point=Z (and perhaps dtype=uint8, rounding=toward-zero).';

/** A list continues up to the next name: `scale=1,2,3,zero-point=0`. */
function parseStated(text: string): Step['options'] {
  const options: Record<string, unknown> = {};
  for (const setting of text.split(/,(?=\s*[a-z][\w-]*=)/i)) {
    const [, word = '', value = ''] = /^\s*([\w-]+)=\[?(.+?)\]?$/.exec(setting) ?? [];
    const name = { scale: 'scale', zeropoint: 'zeroPoint', dtype: 'dtype', rounding: 'rounding' }[
      word.toLowerCase().replace(/[-_]/, '')
    ];
    if (!name) throw new UsageError(`--quantize ${text}: cannot read "${setting}". ${SYNTAX}`);
    const numbers = value.split(',').map((term) =>
      term
        .split('/')
        .map(Number)
        .reduce((a, b) => a / b),
    );
    options[name] = numbers.some(Number.isNaN) ? value : numbers;
  }
  return options;
}

/** In place of the chain's own quantisation; otherwise after its arithmetic, where a cast to a float would come. */
export function withQuantize(chain: Chain, options: Step['options'], place: string): Chain {
  const step = addedStep('quantize', options, place);
  const own = chain.findIndex((each) => isStage(each, 'quantize'));
  if (own >= 0) return chain.with(own, step);
  const end = chain.findLastIndex((each) => !isStage(each, 'cast') && !isStage(each, 'layout')) + 1;
  return [...chain.slice(0, end), step, ...chain.slice(end).filter((each) => !isStage(each, 'cast'))];
}

/** The model normalises for itself, so it gets the values as they were read: for pictures, the pixels. */
function raw(chain: Chain, { what, demand }: Fitting): Chain {
  const bare = chain.filter(
    (step) => !['normalize', 'standardize', 'quantize', 'cast'].some((name) => isStage(step, name)),
  );
  const read = specOf(bare).dtype;
  const dtype = demand.dtype && !isFloat(demand.dtype) ? demand.dtype : isFloat(read) ? 'int8' : read;
  if (dtype === read) return bare;
  if (dtype !== 'int8' && dtype !== 'uint8')
    throw new UsageError(`--quantize raw makes int8 or uint8, and ${what} would be ${dtype}.`);
  // Pixels keep their order in int8 by moving down 128, as TensorFlow Lite's do.
  return withQuantize(bare, { dtype, scale: 1, zeroPoint: read === 'uint8' ? -128 : 0 }, '--quantize raw');
}

const isSame = (a: Quantization, b: Quantization) =>
  (['scale', 'zeroPoint'] as const).every((key) => {
    const [long, short] = a[key].length > b[key].length ? [a[key], b[key]] : [b[key], a[key]];
    return long.every((value, i) => Math.fround(value) === Math.fround(short[i] ?? short[0]!));
  });

/** Where a model's integer input will read the values with another scale than they were made with. */
export function contradiction(
  what: string,
  { quantization }: TensorSpec,
  { input, dtype, origin }: Demand,
): string | undefined {
  const own = input?.quantization;
  if (!own || !quantization || !dtype?.endsWith('int8') || isSame(quantization, own)) return undefined;
  const terms = ({ scale, zeroPoint }: Quantization) => `scale ${scale} and zero point ${zeroPoint}`;
  return `${what} has ${terms(quantization)}, and ${origin} has ${terms(own)}. Give --quantize model to use the model's.`;
}

export function fitQuantization(chain: Chain, fitting: Fitting, stated: string | undefined): Chain {
  const { what, demand, rounding } = fitting;
  const spec = specOf(chain);
  const integerInput = demand.dtype === 'int8' || demand.dtype === 'uint8' ? demand.dtype : undefined;
  const own = demand.input?.quantization;
  if (spec.aipp) {
    if (stated && stated !== 'raw')
      throw new UsageError(`--quantize does not apply to ${what}, which AIPP converts on the device. Add --emit host.`);
    return chain;
  }
  if (stated === 'raw') return raw(chain, fitting);
  if (stated && stated !== 'model')
    return withQuantize(chain, { dtype: integerInput, rounding, ...parseStated(stated) }, `--quantize ${stated}`);
  if (stated && !own) {
    throw new (demand.model ? DataError : UsageError)([
      demand.model ? `${demand.origin} states no scale and zero point.` : '--quantize model needs --model.',
      'To state them, give --quantize scale=S,zero-point=Z ("tensorprep calibrate" finds them).',
    ]);
  }
  const conflict = !stated && contradiction(what, spec, demand);
  if (conflict) throw new DataError(conflict);
  if (own && (stated || (integerInput && isFloat(spec.dtype)))) {
    return withQuantize(
      chain,
      { dtype: own.dtype, scale: own.scale, zeroPoint: own.zeroPoint, rounding },
      demand.origin,
    );
  }
  if (integerInput && isFloat(spec.dtype)) {
    throw new DataError([
      `${what} is ${formatSpec(spec)}, and ${demand.origin} is ${demand.dtype} with no known scale. Nothing is rounded without a stated scale.`,
      'Give --quantize raw if the model takes plain pixels or counts, or --quantize scale=S,zero-point=Z ("tensorprep calibrate" finds them).',
    ]);
  }
  return chain;
}
