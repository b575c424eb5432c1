export { greatest, logs, mixRows, spectrumFrames } from './features';
export { runPolyphase, runSections } from './filters';
export { addScaled, extent, lineSums, narrow, rescale, squaresAbout, subtractLine } from './floats';
export { clipLevels, toLevels } from './quantize';
export { copyRows, measureRows, scaleRows, scaleToSingles } from './rows';
export { decodeSteim } from './steim';
export { transposeWords } from './transpose';
