// Gives a chain the quantisation that --quantize or the model asks for.
import { DataError, UsageError } from '../../errors.js';
import type { Demand } from '../../models/demand.js';
import type { Role } from '../../stages/stage.js';
import { isFloat } from '../../tensor/dtype.js';
import { forChannel, formatSpec, type Quantization, type TensorSpec } from '../../tensor/tensor.js';
import { type Chain, type Step, specOf } from '../recipe/pipeline.js';
import { type Fitting, fitChain, stepProviding } from './fit.js';
import { planInputAdapter } from './input-adapter.js';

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

const hasRole = ({ stage }: Step, ...roles: Role[]) => roles.some((role) => role === stage.role);

/** Replaces the chain's own quantize step. If it has none, adds one after the arithmetic, in place of any cast. */
function withQuantize(chain: Chain, levels: Step['options'], place: string): Chain {
  const step = stepProviding({ levels }, place);
  const own = chain.findIndex((each) => hasRole(each, 'quantize'));
  if (own >= 0) return chain.with(own, step);
  const end = chain.findLastIndex((each) => !hasRole(each, 'cast', 'layout')) + 1;
  return [...chain.slice(0, end), step, ...chain.slice(end).filter((each) => !hasRole(each, 'cast'))];
}

/** The model normalises for itself, so it gets the values as they were read: for pictures, the pixels. */
function raw(chain: Chain, { what, demand }: Fitting): Chain {
  const bare = chain.filter((step) => !hasRole(step, 'normalize', 'quantize', 'cast'));
  const read = specOf(bare).dtype;
  const dtype = [demand.dtype, read].find((each) => each && !isFloat(each)) ?? 'int8';
  if (dtype === read) return bare;
  if (dtype !== 'int8' && dtype !== 'uint8')
    throw new UsageError(`--quantize raw makes int8 or uint8, and ${what} would be ${dtype}.`);
  // Pixels keep their order in int8 by moving down 128, as TensorFlow Lite's do.
  return withQuantize(bare, { dtype, scale: 1, zeroPoint: read === 'uint8' ? -128 : 0 }, '--quantize raw');
}

const isSame = (a: Quantization, b: Quantization) =>
  (['scale', 'zeroPoint'] as const).every((key) => {
    const [long, short] = a[key].length > b[key].length ? [a[key], b[key]] : [b[key], a[key]];
    return long.every((value, i) => Math.fround(value) === Math.fround(forChannel(short, i)));
  });

/** Returns a message if the model's integer input has another scale than the values were made with. */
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

/** A model may have a scale for each position along any axis. A quantize stage has one for each channel. */
function checkAxis(chain: Chain, fitting: Fitting): void {
  const own = fitting.demand.input?.quantization;
  if (own?.axis === undefined || isSame(own, { scale: own.scale.slice(0, 1), zeroPoint: own.zeroPoint.slice(0, 1) }))
    return;
  const demand = { ...fitting.demand, dtype: undefined };
  const { axes, batch } = planInputAdapter(fitting.what, specOf(fitChain(chain, { ...fitting, demand })), demand, '');
  const name = (batch === undefined ? axes : ['batch', ...axes])[own.axis];
  if (name === 'channel') return;
  throw new DataError([
    `${demand.origin} has ${own.scale.length} scales along its axis ${own.axis}, which is the ${name} axis of ${fitting.what}.`,
    'Only a scale for each channel is applied. If that axis holds the channels, name it so with --input-axes or --layout.',
  ]);
}

export function fitQuantization(chain: Chain, fitting: Fitting, stated: string | undefined): Chain {
  const { what, demand, rounding } = fitting;
  const spec = specOf(chain);
  const integerInput = demand.dtype === 'int8' || demand.dtype === 'uint8' ? demand.dtype : undefined;
  const own = demand.input?.quantization;
  if (spec.mask) return chain;
  if (stated === 'raw') return raw(chain, fitting);
  if (stated && stated !== 'model')
    return withQuantize(chain, { dtype: integerInput, rounding, ...parseStated(stated) }, `--quantize ${stated}`);
  if (stated && !own) {
    throw new (demand.model ? DataError : UsageError)([
      demand.model ? `${demand.origin} states no scale and zero point.` : '--quantize model needs --model.',
      'To state them, give --quantize scale=S,zero-point=Z ("tensorprep calibrate" finds them).',
    ]);
  }
  if (own && spec.quantization && integerInput) checkAxis(chain, fitting);
  const conflict = !stated && contradiction(what, spec, demand);
  if (conflict) throw new DataError(conflict);
  // Values of the input's own type are its levels already. Those of any other type are real values.
  const holdsRealValues = integerInput && spec.dtype !== integerInput && !spec.quantization;
  if (own && (stated || holdsRealValues)) {
    checkAxis(chain, fitting);
    const { dtype, scale, zeroPoint } = own;
    return withQuantize(chain, { dtype, scale, zeroPoint, rounding }, demand.origin);
  }
  if (own && demand.dtype === 'int16' && spec.dtype !== 'int16') {
    throw new DataError([
      `${what} is ${formatSpec(spec)}, and ${demand.origin} is int16 with scale ${own.scale}. Only int8 and uint8 are quantised.`,
      'Convert the model with a float input, or give arrays that hold its int16 levels.',
    ]);
  }
  if (integerInput && isFloat(spec.dtype)) {
    throw new DataError([
      `${what} is ${formatSpec(spec)}, and ${demand.origin} is ${demand.dtype} with no known scale. Nothing is rounded without a stated scale.`,
      'Give --quantize raw if the model takes plain pixels or counts, or --quantize scale=S,zero-point=Z ("tensorprep calibrate" finds them).',
    ]);
  }
  return chain;
}
