import { Header } from 'tar/header';

/** A tar of `[path, content]` pairs. A third item is the size that the header states. */
export function tarOf(files) {
  const blocks = files.flatMap(([path, content, size = content.length]) => {
    const header = new Header({ path, size, type: 'File', mode: 0o644 });
    header.encode();
    return [header.block, content, Buffer.alloc(-content.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}
