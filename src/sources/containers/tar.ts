import { FileBytes, slice } from '../../formats/bytes.js';
import { extensionOf } from '../../formats/file-name.js';
import { isCompressed, isTar, tarEntries } from '../../formats/tar.js';
import type { Container } from './container.js';

/** An uncompressed tar, which is read in place. */
export const tar: Container = {
  name: 'tar',
  named: /\.tar$/i,
  holds: (path, file) => file !== undefined && (isTar(file) || (extensionOf(path) === '.tar' && !isCompressed(file))),
  *entries(path) {
    const file = new FileBytes(path);
    try {
      for (const { name, member } of tarEntries(file)) yield member ? { name, member } : { name, special: true };
    } finally {
      file.close();
    }
  },
  open: (file, { offset, size }) => slice(file, offset, size),
};
