// Formats that users bring in bulk as they were downloaded.
import { execFileSync } from 'node:child_process';
import { here } from '../inputs.js';

const download = (kind, count) => ({
  name: kind,
  make: (folder, { python, scale }) =>
    execFileSync(python, [here('make_downloads.py'), kind, folder, String(Math.ceil(count * scale))]),
});

const sound = (kind) => ({
  name: `log-mel-${kind}`,
  input: download(kind, 240),
  pipeline: 'log-mel',
  tolerance: 0.01,
  peers: [{ label: 'librosa', script: 'peers/audio.py', needs: 'librosa' }],
});

const stack = (kind, count) => ({
  name: kind,
  input: download(kind, count),
  pipeline: 'array',
  flags: { target: 'stacked', labels: 'none' },
  tolerance: 0,
  peers: [{ label: 'numpy', script: 'peers/downloads.py' }],
});

export const cases = [sound('mp3'), sound('ogg'), stack('idx', 60000), stack('cifar', 50000)];
