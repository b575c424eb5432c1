export { clear } from '../picture/pixels';
export { decodeBaseline } from './jpeg/baseline';
export { arrangeQuantization } from './jpeg/idct';
export { reconstructAll } from './jpeg/pixels';
export { decodeProgressiveScan } from './jpeg/progressive';
export { unfilter, unfilterLevels } from './png';
