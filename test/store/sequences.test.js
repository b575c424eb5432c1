// Random sequences of commands, kills and changes to the input, held against a simple model of the folder.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { test } from 'node:test';
import { merge, prepare, TensorprepError } from '#dist/index.js';
import { openTensors } from '#dist/store/tensors.js';
import { arrays, filled, valuesIn } from '#test/datasets.js';
import { seeded } from '#test/random.js';
import { contents, newPath, text } from '#test/scratch.js';
import { pipelineFile } from '#test/tensors.js';

const SEEDS = Number(process.env.TENSORPREP_TEST_SEEDS ?? 9);
const STEPS = 30;
const WRITES = [
  'renameSync',
  'rmSync',
  'rmdirSync',
  'mkdirSync',
  'writeFileSync',
  'appendFileSync',
  'writevSync',
  'ftruncateSync',
];

/** A recipe adds its own number to every value. */
const RECIPES = [0, 1000].map((adds) => ({
  adds,
  pipeline: pipelineFile(['read-array', { normalize: { mean: -adds } }]),
}));

/** Like kill -9 at a chosen moment: after so many writes, nothing more reaches the disk, and no clean-up either. */
async function killedAfter(writes, work) {
  const real = Object.fromEntries(WRITES.map((name) => [name, fs[name]]));
  let left = writes;
  for (const name of WRITES) {
    fs[name] = (...given) => {
      if (left-- <= 0) throw Object.assign(new Error('killed'), { code: 'EROFS' });
      return real[name](...given);
    };
  }
  syncBuiltinESMExports();
  const error = await work().then(
    () => undefined,
    (thrown) => thrown,
  );
  Object.assign(fs, real);
  syncBuiltinESMExports();
  return { error, killed: left < 0 };
}

class Model {
  sources = { a: 1, b: 2, c: 3 };
  /** The recipes that the folder may hold. After a kill, there can be two. */
  recipes = new Set();
  changes = 10;

  constructor(target) {
    this.options = { input: arrays(this.sources), output: newPath(), target, jobs: 1 };
  }

  path(name) {
    return join(this.options.input, `${name}.npy`);
  }

  change(random) {
    const name = random.pick(Object.keys(this.sources));
    const fresh = `${random.pick(['a', 'm', 'z'])}${++this.changes}`;
    const kind = random.pick(['rename', 'rewrite', Object.keys(this.sources).length < 5 ? 'add' : 'remove']);
    if (kind === 'rename') {
      fs.renameSync(this.path(name), this.path(fresh));
      this.sources[fresh] = this.sources[name];
    } else if (kind === 'remove') fs.rmSync(this.path(name));
    else {
      const written = kind === 'add' ? fresh : name;
      fs.writeFileSync(this.path(written), filled(this.changes));
      fs.utimesSync(this.path(written), this.changes, this.changes);
      this.sources[written] = this.changes;
    }
    if (kind === 'rename' || kind === 'remove') delete this.sources[name];
  }

  checkComplete({ adds }) {
    const names = Object.keys(this.sources).sort();
    const expected = names.map((name) => [`${name}.npy`, this.sources[name] + adds]);
    assert.deepEqual(Object.entries(valuesIn(this.options.output)), expected);
    assert.equal(text(this.options.output, 'val_map.txt'), names.map((name) => `${name}.npy\n`).join(''));
  }

  /** What holds at every moment: whole files of one recipe, and records that list nothing missing. */
  checkSound() {
    const { output } = this.options;
    const folder = join(output, 'tensors');
    const values = Object.entries(fs.existsSync(folder) ? contents(folder) : {}).flatMap(([name, bytes]) => {
      const data = bytes.subarray(name.endsWith('.npy') ? 128 : 0);
      assert.ok(data.length > 0 && data.length % 16 === 0, `${name} is partial`);
      return Array.from({ length: data.length / 4 }, (_, i) => data.readFloatLE(i * 4));
    });
    const held = new Set(values.map((value) => RECIPES[Math.floor(value / 1000)]));
    assert.ok(held.size <= 1 && [...held].every((recipe) => this.recipes.has(recipe)), 'the recipes are mixed');
    if (!fs.existsSync(join(output, 'manifest.json'))) return;
    assert.equal(Object.keys(valuesIn(output)).length, openTensors(output).record.samples);
  }
}

async function play(seed) {
  const random = seeded(seed);
  const model = new Model(['npy', 'raw', 'stacked'][seed % 3]);
  const { options } = model;
  const log = [];
  let recipe = RECIPES[0];

  /** Runs a command, sometimes with a kill. Returns how it ended. */
  async function attempt(name, work) {
    const writes = random.next() < 0.35 ? random.integer(0, 45) : Number.POSITIVE_INFINITY;
    log.push(`${name} +${recipe.adds} (kill after ${writes})`);
    const { error, killed } = await killedAfter(writes, work);
    if (killed) return 'killed';
    if (error && !(error instanceof TensorprepError)) throw error;
    return error?.message ?? 'done';
  }

  async function run(more) {
    const ending = await attempt(`run ${JSON.stringify(more)}`, () =>
      prepare(recipe.pipeline, { ...options, ...more }),
    );
    const mayBeRefused = !more.overwrite && [...model.recipes].some((other) => other !== recipe);
    if (ending === 'done') model.recipes = new Set([recipe]);
    else if (ending === 'killed') model.recipes.add(recipe);
    else assert.ok(mayBeRefused && /different recipe|is not known/.test(ending), ending);
    if (ending === 'done' && !more.shard) model.checkComplete(recipe);
    return ending;
  }

  async function join() {
    const ending = await attempt('merge', () => merge(options.output));
    if (ending === 'done')
      model.checkComplete(
        [...model.recipes].find(
          ({ adds }) => adds / 1000 === Math.floor(Object.values(valuesIn(options.output))[0] / 1000),
        ),
      );
    return ending;
  }

  /** Shards that have all just run must merge, however often the merge is killed. */
  async function shardsAndMerge() {
    for (const index of [0, 1]) if ((await run({ shard: { index, count: 2 } })) !== 'done') return;
    let ending = await join();
    while (ending === 'killed') ending = await join();
    assert.equal(ending, 'done');
  }

  const steps = [
    () => run({}),
    () => run({}),
    () => run({ overwrite: true }),
    () => run({ shard: { index: random.integer(0, 1), count: 2 } }),
    join,
    shardsAndMerge,
    () => log.push('change') && model.change(random),
    () => log.push('change') && model.change(random),
    () => {
      recipe = random.pick(RECIPES);
    },
  ];
  try {
    for (let i = 0; i < STEPS; i++) {
      await random.pick(steps)();
      model.checkSound();
    }
  } catch (cause) {
    throw new Error(`seed ${seed}, --target ${options.target}, after:\n${log.slice(-8).join('\n')}\n${cause.message}`, {
      cause,
    });
  }
}

test('a run that adds a source can be killed at every write, and leaves records that agree', async () => {
  for (let [writes, killed] = [0, true]; killed; writes++) {
    const [model, [recipe]] = [new Model('npy'), RECIPES];
    const run = () => prepare(recipe.pipeline, model.options);
    model.recipes.add(recipe);
    await run();
    model.sources.aa = 9;
    fs.writeFileSync(model.path('aa'), filled(9));
    ({ killed } = await killedAfter(writes, run));
    model.checkSound();
    await run();
    model.checkComplete(recipe);
  }
});

test('after any sequence of runs, overwrites, shards, kills, renames and merges, the folder holds what it should', async () => {
  for (let seed = 1; seed <= SEEDS; seed++) await play(seed);
});
