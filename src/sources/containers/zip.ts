import { crc32, inflateRawSync } from 'node:zlib';
import { DataError, messageOf, TensorprepError } from '../../errors.js';
import { type Bytes, bufferOf, FileBytes, lazyBytes, slice, startsWith } from '../../formats/bytes.js';
import { extensionOf, safeName } from '../../formats/file-name.js';
import { chunksOf } from '../../formats/inflate.js';
import { entryName, openZip } from '../../formats/zip.js';
import { type Container, checkEntrySize, checkExpansion, MAX_ENTRY_BYTES } from './container.js';

const STORED = 0;
const DEFLATED = 8;
const ENCRYPTED = -1;
const LOCAL_HEADER_BYTES = 30;
const LOCAL_SIGNATURE = 0x04034b50;
const FILE_TYPE = 0o170000;
const LINK = 0o120000;

const WRONG_CHECKSUM = 'is damaged in the archive: its checksum is wrong';

/** A name may give the label. It has no checksum, but is stored twice, though not always with the same slashes. */
const nameSum = (name: Uint8Array) => crc32(bufferOf(name).toString('latin1').replaceAll('\\', '/'));

function contentOf(packed: Bytes, method: unknown, size: number): Uint8Array {
  const bytes = packed.read(0, packed.size);
  if (method === STORED) return bytes;
  try {
    // With room for the whole, zlib needs no second buffer to join its pieces.
    return inflateRawSync(bytes, { maxOutputLength: Math.max(size, 1), chunkSize: size + 64 });
  } catch (cause) {
    throw new DataError('is damaged in the archive, or expands past the size that the archive states', { cause });
  }
}

/** The large entries that this thread has checked. Each is opened again for every unit of work. */
const checked = new Set<string>();

/** What is too large to hold is read twice: once for its checksum. */
function checkedInPlace(stored: Bytes, crc: unknown, identity: string): Bytes {
  if (checked.has(identity)) return stored;
  let sum = 0;
  for (const chunk of chunksOf(stored)) sum = crc32(chunk, sum);
  if (sum !== crc) throw new DataError(WRONG_CHECKSUM);
  checked.add(identity);
  return stored;
}

export const zip: Container = {
  name: 'zip',
  named: /\.zip$/i,
  // An npz, a model or a spreadsheet is a zip too, so the name counts where it has an extension.
  holds: (path, file) =>
    file !== undefined &&
    (extensionOf(path) === '.zip' || (extensionOf(path) === '' && startsWith(file, 'PK\x03\x04'))),
  async *entries(path) {
    const file = new FileBytes(path);
    try {
      const directory = await openZip(file, { validateEntrySizes: false });
      let expanded = 0;
      for await (const entry of directory.eachEntry()) {
        const size = entry.uncompressedSize;
        const written = entryName(entry);
        const name = safeName(written);
        if (/^(\/|[a-z]:\/)./i.test(written))
          throw new DataError(`holds ${JSON.stringify(written)}, a name that leads outside the archive`);
        if (written.endsWith('/')) continue;
        expanded += size;
        const method = entry.isEncrypted() ? ENCRYPTED : entry.compressionMethod;
        const detail = [method, entry.compressedSize, entry.crc32, nameSum(entry.fileNameRaw)];
        const member = { container: 'zip', offset: entry.relativeOffsetOfLocalHeader, size, detail };
        yield ((entry.externalFileAttributes >>> 16) & FILE_TYPE) === LINK ? { name, special: true } : { name, member };
        checkExpansion(expanded, file.size);
      }
    } catch (cause) {
      if (cause instanceof TensorprepError) throw cause;
      throw new DataError(`is a truncated or damaged zip file (${messageOf(cause)})`, { cause });
    } finally {
      file.close();
    }
  },
  check(name, { size, detail: [method] = [] }) {
    if (method === ENCRYPTED) throw new DataError(`${name} is encrypted. Unpack the archive first.`);
    if (method !== STORED && method !== DEFLATED)
      throw new DataError(
        `${name} is compressed by method ${method}, and only deflate is read. Unpack the archive first.`,
      );
    if (method === DEFLATED) checkEntrySize(name, size);
  },
  open(file, member, identity) {
    const { offset, size, detail: [method, packedSize, crc, listedName] = [] } = member;
    this.check?.('it', member);
    const header = bufferOf(file.read(offset, LOCAL_HEADER_BYTES));
    if (header.readUInt32LE() !== LOCAL_SIGNATURE) throw new DataError('is damaged in the archive: it has no header');
    const name = file.read(offset + LOCAL_HEADER_BYTES, header.readUInt16LE(26));
    if (nameSum(name) !== listedName) throw new DataError('is damaged in the archive: its header has another name');
    const start = offset + LOCAL_HEADER_BYTES + name.length + header.readUInt16LE(28);
    const packed = slice(file, start, Number(packedSize));
    if (size > MAX_ENTRY_BYTES) return checkedInPlace(packed, crc, `${identity} ${offset}`);
    return lazyBytes(size, () => {
      const content = contentOf(packed, method, size);
      if (content.length === size && crc32(content) === crc) return content;
      throw new DataError(WRONG_CHECKSUM);
    });
  },
};
