import { cast } from './cast.js';
import { layout } from './layout.js';
import { normalize } from './normalize.js';
import { part } from './part.js';
import { quantize } from './quantize.js';
import { reshape } from './reshape.js';
import { standardize } from './standardize.js';

export const valueStages = [standardize, normalize, quantize, cast, layout, reshape, part];
