// Builds the JPEG fast lane against the system's libjpeg-turbo. With --optional, a failure is only a note.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import headers from 'node-api-headers';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const located = spawnSync('pkg-config', ['--cflags', '--libs', 'libjpeg'], { encoding: 'utf8' });
const compiled = spawnSync(
  process.env.CC ?? 'cc',
  [
    ...['-O2', '-Wall', '-Wextra', '-shared', '-fPIC', '-fvisibility=hidden', `-I${headers.include_dir}`],
    ...(process.platform === 'darwin' ? ['-undefined', 'dynamic_lookup'] : []),
    ...[here('jpeg.c'), here('huffman.c'), '-o', here(`jpeg-${process.platform}-${process.arch}.node`)],
    ...(located.status === 0 ? located.stdout.trim().split(/\s+/) : ['-ljpeg']),
  ],
  { encoding: 'utf8' },
);

if (compiled.status === 0) {
  process.stderr.write(compiled.stderr);
} else {
  console.error(`The JPEG fast lane was not built: ${compiled.error?.message ?? compiled.stderr.trim()}`);
  console.error('It needs a C compiler and libjpeg-turbo (Debian: apt-get install gcc libjpeg62-turbo-dev).');
  console.error('Without it sharp decodes JPEG: the same bytes, more slowly.');
  process.exitCode = process.argv.includes('--optional') ? 0 : 1;
}
