// An input is { name, make(folder, { python, pictures, data, scale }) }. Cases that name the same input share it.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** A path from the benchmark's folder. */
export const here = (path) => fileURLToPath(new URL(path, import.meta.url));

export const SHARED_DATA = here('../../shared/data');
export const SHARED_PICTURES = join(SHARED_DATA, 'imagenet/images');

/** Fills a folder with links to the files of another, over and over. Returns their names. */
export function repeat(originals, count, folder) {
  mkdirSync(folder, { recursive: true });
  const names = readdirSync(originals).sort();
  return Array.from({ length: Math.ceil(count) }, (_, i) => {
    const original = names[i % names.length];
    const link = `${String(i).padStart(6, '0')}_${original}`;
    symlinkSync(resolve(originals, original), join(folder, link));
    return { link, original };
  });
}

const generate = (python, ...words) => execFileSync(python, [here('make_inputs.py'), ...words.map(String)]);

/** Links to the given pictures. */
export const linkedPictures = (count) => ({
  name: `pictures-${count}`,
  make: (folder, { pictures, scale }) => repeat(pictures, count * scale, folder),
});

/** Links to what `make_inputs.py` makes of the given pictures. */
export const derivedPictures = (kind, count) => ({
  name: kind,
  make(folder, { python, pictures, scale }) {
    generate(python, kind, `${folder}-originals`, pictures);
    repeat(`${folder}-originals`, count * scale, folder);
  },
});

/** What `make_inputs.py` makes from nothing. `size` is in the unit that the kind has there. */
export const generated = (kind, size) => ({
  name: `${kind}-${size}`,
  make: (folder, { python, scale }) => generate(python, kind, folder, Math.ceil(size * scale)),
});
