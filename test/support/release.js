// What a release promises: its interface, and the datasets that it wrote. scripts/record-release.js records both.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { crc32 } from 'node:zlib';

/** The folder that a recorded dataset claims to have been made in. */
export const RECORDED_HOME = '/example';

/** The arguments of `run` for each dataset, in a folder that holds `inputs`. */
export const datasets = {
  pictures: 'inputs/small.yaml --input inputs/pictures --labels inputs/val_map.txt',
  ascend: 'ascend-aipp --aipp inputs/aipp.cfg --input inputs/pictures --target ais-bench --subset cal',
  windows: 'signal --input inputs/recording.npy --shape 1,2,16 --set standardize.method=deviation',
  stacked: 'array --input inputs/stack.npz --labels key:y --target stacked',
};

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());

/** Git does not keep modification times, and a dataset records those of its sources. */
export function fixTimes(folder) {
  for (const name of filesIn(folder)) utimesSync(join(folder, name), 1e9, 1e9);
}

/**
 * Rewrites the datasets in `folder` as if made in `to`, from the inputs that it now holds. A source's stamp has a checksum
 * of its path and, from b656881 on, the time of its status, which no program can set.
 */
export function relocate(folder, from, to) {
  const rewrite = (pattern, change) => {
    for (const name of filesIn(folder).filter((each) => pattern.test(each)))
      writeFileSync(join(folder, name), change(readFileSync(join(folder, name), 'utf8')));
  };
  rewrite(/manifest\.json$/, (text) => text.replaceAll(from, to));
  for (const name of filesIn(join(folder, 'inputs'))) {
    const place = (home) => crc32(join(home, 'inputs', name)).toString(16);
    const { ctimeMs } = statSync(join(folder, 'inputs', name));
    const stamps = new RegExp(`${place(from)}(:\\d+:\\d+)(\\|[\\d.]+)?`, 'g');
    const renewed = (_, sizeAndTime, status) => place(to) + sizeAndTime + (status ? `|${ctimeMs}` : '');
    rewrite(/\.journal$/, (text) => text.replace(stamps, renewed));
  }
  const journal = readFileSync(join(folder, 'stacked/.tensorprep/outputs/tensors/shard-0-of-1.journal'), 'utf8');
  const [, stamp] = /"stamp":"(.+?)"/.exec(journal);
  const digest = createHash('sha256').update(`stack.npz\n${stamp}\n`).digest('hex');
  rewrite(/\.(receipt|packs)$/, (text) => text.replace(/[\da-f]{64}/, digest));
}

const pictures = '--input pictures --labels val_map.txt';
const calls = {
  run: `run pipeline.yaml ${pictures} --limit 9 --model shapes.onnx --target mlperf --output out --profile`,
  shard: `run image ${pictures} --limit 2 --shape 1,3,48,48 --shard 0/1 --output shards`,
  merge: 'merge shards',
  verify: `verify out --model shapes.onnx --save-results results`,
  score: 'score results --labels out/val_map.txt --against results',
  check: 'check out/int8_linear --bytes 100',
  inspectModel: `inspect shapes.onnx`,
  inspectDataset: 'inspect out',
  inspectArray: 'inspect out/int8_linear/circle_0.jpg.npy',
  map: `map ${pictures} --output map.txt`,
  calibrate: `calibrate image ${pictures} --limit 2 --shape 1,3,8,8`,
  diff: 'diff out shards',
  identifyModel: `identify ${pictures} --limit 4 --model shapes.onnx`,
  identifyTensor: `identify --input pictures --limit 1 --tensor shards`,
  report: `report out --model shapes.onnx --output report.html`,
  slurm: `slurm image ${pictures} --output queued --shards 2 --print`,
  list: 'list',
  demo: 'demo --output demo',
};

/** Each key of a value as a path with its type, such as `outputs[].name: string`. */
function keysOf(value, path = '') {
  if (Array.isArray(value)) return value.flatMap((item) => keysOf(item, `${path}[]`));
  if (value === null) return [];
  // What lies below these is named by the data, not by the interface.
  if (typeof value !== 'object' || /\.(profile|options|default|stages\[\]\.spec)$/.test(path))
    return [`${path}: ${typeof value}`];
  return Object.entries(value).flatMap(([key, inner]) => keysOf(inner, `${path}.${key}`));
}

/** The names that a built checkout offers, as a sorted list. It runs its commands in `scratch`. */
export async function interfaceOf(checkout, scratch) {
  cpSync(join(checkout, 'demo'), scratch, { recursive: true });
  const run = (call) =>
    spawnSync(process.execPath, [join(checkout, 'bin/tensorprep.js'), ...call.split(' ')], {
      cwd: scratch,
      encoding: 'utf8',
    }).stdout;
  const names = Object.keys(await import(pathToFileURL(join(checkout, 'bundle/index.js')))).map(
    (name) => `export ${name}`,
  );
  for (const command of new Set(Object.values(calls).map((call) => call.split(' ')[0])))
    for (const [, flag] of run(`${command} --help`).matchAll(/^ {2}(--[\w-]+)/gm)) names.push(`${command} ${flag}`);
  for (const [name, call] of Object.entries(calls)) {
    const result = JSON.parse(run(`${call} --json`));
    names.push(...keysOf(result, `json ${name}`));
    if (name !== 'list') continue;
    for (const { name, outputs } of result.pipelines)
      names.push(...outputs.map((output) => `pipeline ${name} ${output}`));
    for (const { name } of result.targets) names.push(`target ${name}`);
    for (const stage of result.stages) {
      for (const { name, values = [] } of stage.options)
        names.push(
          ...['', ...values.map((value) => `=${value}`)].map((value) => `stage ${stage.name}.${name}${value}`),
        );
    }
  }
  return [...new Set(names)].sort();
}
