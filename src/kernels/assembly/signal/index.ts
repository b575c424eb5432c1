export { extent, interleave, narrow, rescale, squaresAbout } from './floats';
export { clipLevels, toLevels } from './quantize';
export { decodeSteim } from './steim';
