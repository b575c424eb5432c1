import { readFileSync } from 'node:fs';
import type { NpyHeader } from '../formats/npy.js';
import { shellWord } from '../wording.js';
import { npy } from './npy.js';
import { refuseUneven } from './refusals.js';
import type { Folder, Objection, Target } from './target.js';

/** The harness stops reading its map, in silence, at a longer line. */
const MAX_MAP_LINE_BYTES = 1023;
const ROOM_FOR_INDEX_AND_LABEL = 24;

/** The harness matches the whole header against numpy's own spelling. */
function refuseHeader({ version, descr, text, fortranOrder }: NpyHeader): string | undefined {
  if (version !== 1) return `is npy version ${version}, and NVIDIA's reader takes only version 1.`;
  if (!/^[<|][fi]\d$/.test(descr)) {
    return `is ${descr === '|u1' ? 'uint8' : descr}, and NVIDIA's reader takes only little-endian signed integers and floats.`;
  }
  if (fortranOrder) return "has fortran_order True, which NVIDIA's reader refuses.";
  const spelling = /^\{'descr': '...', 'fortran_order': False, 'shape': \((\d+,|\d+(, \d+)+)\), \} +\n$/;
  return spelling.test(text)
    ? undefined
    : "has an npy header that is not spelled as numpy spells it, which NVIDIA's reader refuses or misreads.";
}

function lineFault(line: string, tensors: ReadonlySet<string>): string | undefined {
  const [name, label] = line.trim().split(/\s+/);
  if (line.startsWith('\ufeff'))
    return "starts with a byte order mark (BOM), which NVIDIA's harness takes as part of the name.";
  if (Buffer.byteLength(line) > MAX_MAP_LINE_BYTES)
    return `is over ${MAX_MAP_LINE_BYTES} bytes, so NVIDIA's harness stops reading there, in silence.`;
  if (!name) return "is a blank line, on which NVIDIA's harness may crash.";
  if (name.startsWith('#')) return "is a comment, which NVIDIA's harness takes for a sample.";
  if (label !== undefined && !/^[+-]?\d/.test(label)) {
    return "has a second word that is not an integer (a header, a WordNet id, or a space in a name), on which NVIDIA's harness throws.";
  }
  return tensors.has(`${name}.npy`)
    ? undefined
    : "names a sample whose <name>.npy is missing, which NVIDIA's harness reports as a parse failure.";
}

const refusePath = (folder: string) =>
  folder.includes(',') ? `NVIDIA's harness splits --tensor_path at commas, and ${folder} has one.` : undefined;

function* audit({ folder, files, maps }: Folder): Generator<Objection> {
  const pathRefusal = refusePath(folder);
  if (pathRefusal) yield { message: pathRefusal };
  for (const file of files)
    if (/\.bin$/i.test(file)) yield { file, message: "is a .bin file, and NVIDIA's harness reads only .npy." };
  const tensors = new Set(files);
  for (const map of maps) {
    // Read as the harness reads it: nothing is tidied.
    const lines = readFileSync(map, 'utf8').replace(/\n$/, '').split('\n');
    for (const [index, line] of lines.entries()) {
      const message = lineFault(line, tensors);
      if (message) yield { file: `${map} line ${index + 1}`, outside: true, message };
    }
  }
}

export const mlperf: Target<'mlperf'> = {
  ...npy,
  name: 'mlperf',
  summary: "The same as npy, and refuses what NVIDIA's MLPerf harness cannot read.",
  refuseTensors(spec) {
    const { dtype } = spec;
    if (!/^(int|float)/.test(dtype)) {
      return `NVIDIA's harness reads signed integers and floats, not ${dtype}. Quantize to int8, or use --target npy.`;
    }
    return refuseUneven("NVIDIA's harness reads every file at the size of the first", spec);
  },
  refuseName(name) {
    if (/\s/.test(name))
      return "NVIDIA's harness splits the lines of its map at white space. Rename it, or use --target npy.";
    if (Buffer.byteLength(name) + ROOM_FOR_INDEX_AND_LABEL <= MAX_MAP_LINE_BYTES) return undefined;
    return `NVIDIA's harness stops reading its map at a line over ${MAX_MAP_LINE_BYTES} bytes. Shorten the path.`;
  },
  warnings: ({ folder }) => [refusePath(folder) ?? []].flat(),
  // The calibrator of NVIDIA's detector takes a whole line of its map for a name. That is a fact about one
  // benchmark of this harness and about no task's abilities, so the task is named.
  omitsLabels: ({ subset, tasks }) => subset === 'cal' && tasks.includes('detection'),
  readsMap: true,
  refuseHeader,
  audit,
  usage: ({ map, outputs }) => `--map_path ${shellWord(map)} --tensor_path ${shellWord(outputs[0].folder)}`,
};
