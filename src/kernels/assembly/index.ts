export { extent, interleave, narrow, rescale, squaresAbout } from './floats';
export { mixBlocks, mixPlane } from './mix';
export { copyStepping, countOutside, grey, lookUp, spread } from './pixels';
export { resample } from './resample';
export { decodeSteim } from './steim';
