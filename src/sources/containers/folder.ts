import { entriesBelow } from '../../formats/folder.js';
import type { Container } from './container.js';

/** A folder, to any depth. Its entries are files of their own. */
export const folder: Container = {
  name: 'folder',
  holds: (_, file) => !file,
  entries: (path, { enter }) => entriesBelow(path, enter),
  open: (file) => file,
};
