// One case beside its peers.
//
// A case is { name, input, peers, tolerance? } with either { pipeline?, flags?, model?, places?(input) }, for
// `tensorprep run`, or { command(input), samples }. One whose result is numbers has `figures(json)`. A peer is
// { label, script, needs?, approximate? }, and is run as `script <case> <input> <output or model> <processes>`. Unless it
// is `approximate`, its files, or the JSON list on the last line that it prints, must equal ours or lie within the
// tolerance. The first peer is the one that counts; the others are for information, and run once.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { agreement } from './agreement.js';
import { here } from './inputs.js';
import { cost, measure, medianSeconds, remove, row, tensorprep } from './measure.js';

export const COLUMNS = ['Case', 'Samples', 'Rounds', 'tensorprep', 'Peer', "Peer's cost", 'Ratio', "Peer's result"];

/** The program that runs a peer's script, if there is one with what it needs. */
function programFor({ script, label, needs }, pythons) {
  if (!script.endsWith('.py')) return process.execPath;
  const test = `import importlib.util, sys; sys.exit(not importlib.util.find_spec("${needs}"))`;
  const python = pythons.find((each) => !needs || spawnSync(each, ['-c', test]).status === 0);
  if (!python) console.error(`${label} is not installed, and is left out.`);
  return python;
}

function verdict({ same, furthest }, { approximate }, tolerance) {
  if (same) return 'same';
  if (!approximate && !(furthest <= tolerance)) process.exitCode = 1;
  return `${furthest <= tolerance ? 'within' : 'differs by up to'} ${Number(furthest.toPrecision(2))}`;
}

function compareFigures(ours, theirs) {
  if (ours.length !== theirs.length) throw new Error(`${theirs.length} figures for our ${ours.length}`);
  const furthest = Math.max(...ours.map((figure, i) => Math.abs(figure - theirs[i])));
  return { same: furthest === 0, furthest };
}

/** Keeps the result of our first run, for the peers' to be held against. */
function referenceOf({ figures, samples }, stdout, output, kept) {
  if (figures) {
    const result = JSON.parse(stdout);
    const ours = figures(result);
    return {
      samples: samples ?? result.verification.samples,
      against: (printed) => compareFigures(ours, JSON.parse(printed.trim().split('\n').at(-1))),
    };
  }
  renameSync(output, kept);
  const subset = JSON.parse(readFileSync(join(kept, 'manifest.json'))).subsets.val;
  const tensors = join(kept, subset.outputs[0]);
  return { samples: subset.samples, against: () => agreement(tensors, output) };
}

function wordsOf(flags) {
  return Object.entries(flags).flatMap(([flag, value]) => {
    if (value === undefined) return [];
    if (value === true) return `--${flag}`;
    return flag === 'set' ? [value].flat().flatMap((setting) => ['--set', setting]) : [`--${flag}`, value];
  });
}

/** Prints the case's rows, and returns how it did against its first peer. */
export async function compare(benchCase, scratch, { pythons, pictures, data, models, scale, runs, seconds, jobs }) {
  const { name, pipeline = [], places, command, tolerance } = benchCase;
  const [input, output, kept] = [benchCase.input.name, 'output', 'reference'].map((each) => join(scratch, each));
  const model = benchCase.model && models.map((folder) => join(folder, benchCase.model)).find(existsSync);
  if (benchCase.model && !model)
    return console.error(`${name} is left out: no --models folder has ${benchCase.model}.`);
  if (!existsSync(input)) {
    mkdirSync(input);
    await benchCase.input.make(input, { python: pythons[0], pictures, data, scale });
  }
  const flags = { input, output, jobs, model, ...places?.(input), ...benchCase.flags };
  const us = { runs: [], command: tensorprep(...(command?.(input) ?? ['run', pipeline, wordsOf(flags)].flat())) };
  const peers = benchCase.peers.flatMap((peer) => {
    const program = programFor(peer, pythons);
    const words = [here(peer.script), name, input, flags.model ?? output, `${jobs}`];
    return program ? { ...peer, runs: [], command: [program, ...words] } : [];
  });
  if (peers.length === 0) return;

  let reference;
  const end = performance.now() + seconds * 1000;
  for (let run = 0; run < runs && (run === 0 || performance.now() < end); run++) {
    const contenders = run === 0 ? [us, ...peers] : [us, peers[0]];
    for (const contender of run % 2 ? contenders.reverse() : contenders) {
      const result = await measure(contender.command);
      contender.runs.push(result);
      if (contender === us) reference ??= referenceOf(benchCase, result.stdout, output, kept);
      else contender.verdict ??= verdict(reference.against(result.stdout), contender, tolerance);
      remove(output);
    }
  }

  const ratioTo = (peer) => medianSeconds(peer.runs) / medianSeconds(us.runs);
  for (const [i, peer] of peers.entries()) {
    const ours =
      i === 0
        ? [`\`${name}\``, reference.samples.toLocaleString('en'), us.runs.length, cost(us.runs)]
        : ['', '', '', ''];
    row(...ours, peer.label, cost(peer.runs), ratioTo(peer).toFixed(2), peer.verdict);
  }
  remove(output, kept);
  return { ...peers[0], ratio: ratioTo(peers[0]) };
}
