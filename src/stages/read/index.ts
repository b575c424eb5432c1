import { decodeImage } from './decode-image.js';
import { readArray } from './read-array.js';
import { readSignal } from './read-signal.js';

export const readStages = [decodeImage, readArray, readSignal];
