import { entriesBelow } from '../../formats/folder.js';
import type { Container } from './container.js';

/** A folder, to any depth. Its entries are files of their own. */
export const folder: Container = {
  name: 'folder',
  holds: (_, file) => !file,
  *entries(path, { enter }) {
    for (const { name, entry } of entriesBelow(path, enter))
      yield entry.isFile() || entry.isSymbolicLink() ? { name } : { name, special: true };
  },
  open: (file) => file,
};
