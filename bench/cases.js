import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Each fills a folder with input. */
export const inputs = {
  stations(folder, { python, days }) {
    execFileSync(python, [fileURLToPath(new URL('make_stations.py', import.meta.url)), folder, days]);
  },
  pictures(folder, { pictures, count }) {
    mkdirSync(folder);
    const names = readdirSync(pictures).sort();
    for (let i = 0; i < count; i++) {
      const name = names[i % names.length];
      symlinkSync(resolve(pictures, name), join(folder, `${String(i).padStart(6, '0')}_${name}`));
    }
  },
};

/** A name is a pipeline of ours and a recipe of peers.py. `output` must equal the peer's, unless `difference` says why not. */
export const cases = [
  { name: 'mlperf-resnet50', input: 'pictures', output: 'int8_linear', peer: 'OpenCV + numpy' },
  { name: 'torchvision-imagenet', input: 'pictures', output: 'tensors', peer: 'Pillow + numpy' },
  {
    name: 'ascend-aipp',
    input: 'pictures',
    output: 'tensors',
    peer: 'Pillow + OpenCV',
    flags: ['--aipp', fileURLToPath(new URL('nv12.cfg', import.meta.url)), '--target', 'ais-bench'],
    difference: 'chroma differs by design',
  },
  { name: 'phasenet', input: 'stations', output: 'tensors', peer: 'ObsPy + numpy', tolerance: 1e-5 },
];
