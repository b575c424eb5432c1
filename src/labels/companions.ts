// Label files that are named after their samples, as masks and VOC's XML are.
import { DataError } from '../errors.js';
import { stemOf } from '../formats/file-name.js';
import { NameIndex } from './name-index.js';

/** Finds the file that has a sample's name with another extension. `stem` gives the part of a name that must match. */
export function companionFinder(
  files: readonly string[],
  origin: string,
  stem = stemOf,
): (sample: string) => string | undefined {
  // A stem may hold dots, so all get one extension, which leaves nothing for the index to strip.
  const index = new NameIndex(files.map((file) => ({ name: `${stem(file)}.x`, file })));
  const byBaseName = new NameIndex(files.map((file) => ({ name: `${stem(file).replace(/.*\//, '')}.x`, file })));
  return (sample) => {
    const name = `${stem(sample)}.x`;
    const near = index.find(name);
    // The folders differ where images/a.jpg has masks/a.png.
    const [found, other] = near.length > 0 ? near : byBaseName.find(name);
    if (found && other)
      throw new DataError(
        `${sample} could be labelled by ${found.file} or by ${other.file} in ${origin}. Give a folder that holds only one of them.`,
      );
    return found?.file;
  };
}
