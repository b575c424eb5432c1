export { extent, interleave, narrow, rescale, squaresAbout } from './floats';
export { mixBlocks, mixPlane } from './mix';
export { copyStepping, countOutside, grey, lookUp, spread } from './pixels';
export { unfilter } from './png';
export { clipLevels, toLevels } from './quantize';
export { resample } from './resample';
export { decodeSteim } from './steim';
export { stretchPlane } from './stretch';
