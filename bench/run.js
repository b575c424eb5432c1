// Whole-process time and peak memory beside the peers, as Markdown tables. docs/performance.md has the method.
import { existsSync, mkdtempSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { findPython } from '../scripts/python.js';
import { COLUMNS, compare } from './compare.js';
import { SHARED_DATA, SHARED_PICTURES } from './inputs.js';
import { heading, remove, row } from './measure.js';
import { measureOverhead } from './overhead.js';

const OVERHEAD = 'overhead';

const { values, positionals: only } = parseArgs({
  allowPositionals: true,
  options: {
    pictures: { type: 'string', default: SHARED_PICTURES },
    data: { type: 'string', default: SHARED_DATA },
    models: { type: 'string', multiple: true, default: [] },
    seconds: { type: 'string', default: 'Infinity' },
    scale: { type: 'string', default: '1' },
    runs: { type: 'string', default: '3' },
    jobs: { type: 'string', default: String(availableParallelism()) },
    baseline: { type: 'string' },
    'extra-python': { type: 'string', multiple: true, default: [] },
  },
});

/** The modules in cases/ whose rows make up each table. */
const TABLES = {
  whole: ['whole'],
  conversion: ['pictures', 'signals', 'audio', 'detection'],
  downloads: ['downloads'],
};

/** The rows of the README's table. */
const HEADLINES = {
  squeezenet: 'SqueezeNet in ONNX, from JPEG files to top-1',
  'mobilenet-v2-native': 'MobileNet v2 in TFLite, with native LiteRT',
  'mobilenet-v2-wasm': 'The same with Node alone',
  yolox: 'YOLOX, to mAP',
  'phasenet-picks': 'PhaseNet, from miniSEED to picks',
  'mlperf-resnet50': 'Converting only: `mlperf-resnet50`',
  'torchvision-imagenet': 'Converting only: `torchvision-imagenet`',
  phasenet: 'Converting only: `phasenet`',
  whisper: "Whisper's features",
  'coco-score': 'Scoring COCO detections',
};

async function loadCases([table, files]) {
  const modules = await Promise.all(files.map((file) => import(`./cases/${file}.js`)));
  return modules.flatMap(({ cases }) => cases).map((each) => ({ name: each.pipeline, table, ...each }));
}

function titled(title, columns) {
  console.log(`\n<!-- bench: ${title} -->`);
  heading(...columns);
}

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const cases = (await Promise.all(Object.entries(TABLES).map(loadCases))).flat();
const names = [...new Set(cases.flatMap(({ table, name }) => [table, name])), OVERHEAD];
const python = findPython(['cv2', 'PIL', 'numpy', 'obspy']);
if (!python) refuse('The peers need Python: run "npm run setup:python".');
if (!existsSync(values.pictures)) refuse(`No pictures in ${values.pictures}: give --pictures <folder>.`);
for (const name of only) if (!names.includes(name)) refuse(`There is no case ${name}. The cases: ${names.join(', ')}.`);

const numbers = Object.fromEntries(['scale', 'runs', 'seconds', 'jobs'].map((name) => [name, Number(values[name])]));
const models = [...values.models, join(values.data, 'models')];
const options = { ...values, ...numbers, models, pythons: [python, ...values['extra-python']] };
// Both sides then run the same native LiteRT.
process.env.VIRTUAL_ENV = dirname(dirname(python));
const isWanted = (name) => only.length === 0 || only.includes(name);
const wanted = cases.filter(({ name, table }) => isWanted(name) || isWanted(table));

console.log(`${cpus()[0].model}, ${options.jobs} threads or processes, Node ${process.versions.node}`);
const scratch = mkdtempSync(join(tmpdir(), 'tensorprep-bench-'));
const outcomes = {};
try {
  for (const [i, each] of wanted.entries()) {
    if (each.table !== wanted[i - 1]?.table) titled(each.table, COLUMNS);
    // One case that fails does not cost the figures of the others.
    outcomes[each.name] = await compare(each, scratch, options).catch((error) => {
      console.error(`${each.name}: ${error.message}`);
      process.exitCode = 1;
      remove(join(scratch, 'output'), join(scratch, 'reference'));
    });
    if (wanted.slice(i + 1).every(({ input }) => input.name !== each.input.name))
      remove(join(scratch, each.input.name));
  }
  const headlines = Object.entries(HEADLINES).filter(([name]) => outcomes[name]);
  if (headlines.length > 1) {
    titled('README', ['Job', 'Speed', 'Against', 'Result']);
    for (const [name, job] of headlines) {
      const { ratio, label, verdict } = outcomes[name];
      row(job, `${ratio.toPrecision(2)}×`, label, verdict);
    }
  }
  if (isWanted(OVERHEAD)) await measureOverhead(scratch, options);
} finally {
  remove(scratch);
}
