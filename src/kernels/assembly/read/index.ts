export { decodeFlacFrame, reverseBytes } from './flac';
export { gatherFloat32, gatherFloat64, gatherInt16, gatherInt32 } from './gather';
