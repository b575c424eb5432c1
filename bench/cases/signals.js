import { generated } from '../inputs.js';

const python = (label) => [{ label, script: 'peers/signals.py' }];

const days = { input: generated('stations', 24), tolerance: 1e-5, peers: python('ObsPy') };
const stacked = { flags: { target: 'stacked' } };

export const cases = [
  { ...days, pipeline: 'phasenet' },
  { ...days, ...stacked, name: 'phasenet-stacked', pipeline: 'phasenet' },
  { ...days, pipeline: 'seisbench-phasenet' },
  { ...days, ...stacked, name: 'gpd-stacked', pipeline: 'gpd', input: generated('stations', 1) },
  {
    pipeline: 'signal',
    flags: { shape: [1, 2, 16000] },
    input: generated('recordings', 1200),
    peers: python('SciPy'),
  },
  {
    pipeline: 'array',
    flags: { shape: [1, 3, 3000], dtype: 'float32' },
    input: generated('stacks', 1838),
    peers: python('numpy'),
  },
];
