// V8 compiles a function when it is first called, so this makes a few small runs and then saves the bundle's bytecode.
// A run that fails, as it does before the kernels are built, only leaves less of it.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import parts from '../bin/load.js';

const scratch = mkdtempSync(join(tmpdir(), 'tensorprep-build-'));
const table = join(scratch, 'signal.csv');
writeFileSync(table, 'a,b\n1,2\n3,4\n5,6\n7,8\n');
const pictures = ['--input', 'demo/pictures', '--labels', 'demo/val_map.txt', '--limit', '1'];
const runs = [
  ['mlperf-resnet50', ...pictures],
  ['torchvision-imagenet', ...pictures],
  ['signal', '--input', table, '--shape', '1,2,4', '--target', 'stacked'],
];
try {
  for (const [i, words] of [...runs.entries(), ...runs.entries()])
    await parts.command().main(['node', 'tensorprep', 'run', ...words, '--output', join(scratch, `${i}`)]);
} finally {
  parts.saveBytecode();
  rmSync(scratch, { recursive: true });
}
