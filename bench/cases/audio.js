import { execFileSync } from 'node:child_process';
import { here } from '../inputs.js';

/** An hour of 16-bit WAV at 16 kHz, in clips of 30 s. */
export const speech = {
  name: 'speech',
  make: (folder, { python, scale }) =>
    execFileSync(python, [here('make_speech.py'), folder, String(Math.ceil(120 * scale))]),
};

export const cases = [
  {
    name: 'whisper',
    input: speech,
    pipeline: 'huggingface',
    flags: { processor: here('cases/whisper.json') },
    tolerance: 1e-4,
    peers: [{ label: 'transformers', script: 'peers/audio.py', needs: 'transformers' }],
  },
  {
    name: 'log-mel',
    input: speech,
    pipeline: 'log-mel',
    tolerance: 0.01,
    peers: [{ label: 'librosa', script: 'peers/audio.py', needs: 'librosa' }],
  },
];
