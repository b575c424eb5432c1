import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** Each fills a folder with input. */
export const inputs = {
  pictures(folder, { pictures, count }) {
    mkdirSync(folder);
    const names = readdirSync(pictures).sort();
    for (let i = 0; i < count; i++) {
      const name = names[i % names.length];
      symlinkSync(resolve(pictures, name), join(folder, `${String(i).padStart(6, '0')}_${name}`));
    }
  },
};

/** `peer` is a recipe of peers.py; `output` is the folder of ours that must equal the peer's. */
export const cases = [
  { name: 'mlperf-resnet50', input: 'pictures', output: 'int8_linear', peer: 'OpenCV + numpy' },
  { name: 'torchvision-imagenet', input: 'pictures', output: 'tensors', peer: 'Pillow + numpy' },
];
