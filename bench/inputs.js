import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Fills a folder with links to the files of another, over and over. */
export function repeat(originals, count, folder) {
  mkdirSync(folder);
  const names = readdirSync(originals).sort();
  for (let i = 0; i < count; i++) {
    const name = names[i % names.length];
    symlinkSync(resolve(originals, name), join(folder, `${String(i).padStart(6, '0')}_${name}`));
  }
}

const make = (python, ...words) => execFileSync(python, [here('make_inputs.py'), ...words.map(String)]);

const derived =
  (kind, share) =>
  (folder, { python, pictures, count }) => {
    make(python, kind, `${folder}-originals`, pictures);
    repeat(`${folder}-originals`, Math.ceil(count * share), folder);
  };

/** Each fills a folder with input. */
export const inputs = {
  pictures: (folder, { pictures, count }) => repeat(pictures, count, folder),
  // For recipes whose tensors take megabytes.
  fewPictures: (folder, { pictures, count }) => repeat(pictures, Math.ceil(count * 0.12), folder),
  photographs: derived('photographs', 0.02),
  pngs: derived('pngs', 0.4),
  stationDays: (folder, { python, days }) => make(python, 'stations', folder, days * 24),
  stationHours: (folder, { python }) => make(python, 'stations', folder, 1),
  recordings: (folder, { python }) => make(python, 'recordings', folder),
  stacks: (folder, { python }) => make(python, 'stacks', folder),
};
