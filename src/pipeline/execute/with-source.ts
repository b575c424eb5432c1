// Opens a source on the calling thread.
import { located } from '../../errors.js';
import { spoolUnnamed } from '../../formats/spool.js';
import { type Source, withOpenFiles } from '../../sources/source.js';
import { Notes } from '../../stages/notes.js';
import type { ReadContext } from '../../stages/read/reader.js';

/**
 * Gives `use` what a reader needs, with `given` in place of the defaults, and closes the source's files afterwards.
 * An error gains the source's name.
 */
export async function withSource<T>(
  { name }: Pick<Source, 'name'>,
  given: Partial<ReadContext>,
  use: (context: ReadContext) => T | Promise<T>,
): Promise<T> {
  const { count, warn } = new Notes();
  try {
    return await withOpenFiles((files) => {
      const spool = spoolUnnamed(files);
      return use({ files, spool, spoolPart: () => spool, decoder: 'auto', count, warn, ...given });
    });
  } catch (error) {
    throw located(name, error);
  }
}
