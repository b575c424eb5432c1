import { isKnown } from '../tensor/tensor.js';
import { shellWord } from '../wording.js';
import { npy } from './npy.js';
import type { Target } from './target.js';

/** The harness stops reading its map, in silence, at a longer line. */
export const MAX_MAP_LINE_BYTES = 1023;
const ROOM_FOR_INDEX_AND_LABEL = 24;

export const mlperf: Target = {
  ...npy,
  name: 'mlperf',
  summary: "The same as npy, and refuses what NVIDIA's MLPerf harness cannot read.",
  refuseTensors({ dtype, shape }) {
    if (!/^(int|float)/.test(dtype)) {
      return `NVIDIA's harness reads signed integers and floats, not ${dtype}. Quantize to int8, or use --target npy.`;
    }
    if (isKnown(shape)) return undefined;
    return "NVIDIA's harness reads every file at the size of the first, and these differ. Add a crop, or resize to one size.";
  },
  refuseName(name) {
    if (/\s/.test(name))
      return "NVIDIA's harness splits the lines of its map at white space. Rename it, or use --target npy.";
    if (Buffer.byteLength(name) + ROOM_FOR_INDEX_AND_LABEL <= MAX_MAP_LINE_BYTES) return undefined;
    return `NVIDIA's harness stops reading its map at a line over ${MAX_MAP_LINE_BYTES} bytes. Shorten the path.`;
  },
  usage: ({ map, tensors }) => `--map_path ${shellWord(map)} --tensor_path ${shellWord(tensors)}`,
};
