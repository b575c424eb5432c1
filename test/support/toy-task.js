// A task that tensorprep does not have, added only through the seams. It predicts a picture's mean colour. Its truth is
// of a new kind, its score is better when lower, and it gives no quality for one sample. Importing this file adds it.
import { readFileSync } from 'node:fs';
import sharp from 'sharp';
import * as z from 'zod';
import { labelFormats } from '#dist/labels/formats/index.js';
import { truthKinds } from '#dist/labels/wanted.js';
import { csvRow } from '#dist/tasks/figures.js';
import { tasks } from '#dist/tasks/index.js';
import { sampleFinder } from '#dist/tasks/sample-finder.js';
import { colourModel } from '#test/onnx.js';
import { file, folder } from '#test/scratch.js';

const distance = (a, b) => Math.hypot(...a.map((value, i) => value - b[i]));
const profile = (rgb, side) => ({ kind: 'path', side, points: rgb.map((value, i) => [i + 0.5, 1 - value]) });

const tint = {
  name: 'tint',
  settings: z.strictObject({}),
  truths: ['tint'],
  needs: 'red, green and blue',
  metrics: [{ name: 'tintError', title: 'tint error', format: 'number', better: 'lower' }],
  saves: 'file',
  finished: {
    table: {
      needs: '"picture" and "red"',
      isHeader: (headings) => headings.includes('red'),
      read(rows, samples) {
        const positionOf = sampleFinder(samples);
        const results = new Map();
        for (const { cells } of rows) {
          const data = Float64Array.from([cells.red, cells.green, cells.blue], Number);
          results.set(positionOf(cells.picture), () => ({ dtype: 'float64', shape: [3], data }));
        }
        return { outputs: [{ name: 'rgb', results }], unmatched: [] };
      },
    },
  },
  reads: ([output]) => output?.values.length === 3,
  likely: ([output], { truth }) => truth !== undefined || output.name === 'rgb',
  start({ sink }) {
    let total = 0;
    let count = 0;
    sink?.write(csvRow('picture', 'red', 'green', 'blue'));
    return {
      add({ name, truth }, [{ values }]) {
        const rgb = [...values];
        sink?.write(csvRow(name, ...rgb));
        if (truth) {
          total += distance(rgb, truth.rgb);
          count++;
        }
        const shapes = [profile(rgb, 'predicted'), ...(truth ? [profile(truth.rgb, 'truth')] : [])];
        return {
          prediction: rgb,
          describe: () => rgb.join(),
          draw: () => ({ caption: rgb.join(), size: { width: 3, height: 1 }, panels: [shapes] }),
        };
      },
      miss() {},
      agreement: (a, b) => ({ same: Number(distance(a, b) < 0.01), all: 1 }),
      finish: () => ({
        metrics: count > 0 ? { tintError: total / count } : {},
        atChance: total / count > 0.3,
        summary: [`${count} tints were compared.`],
        warnings: [],
        details: {},
      }),
    };
  },
};

/** Each line is a picture's name, and its red, green and blue from 0 to 1. */
const tints = {
  name: 'a list of tints',
  read({ path }) {
    if (!path?.endsWith('.tints')) return undefined;
    const lines = readFileSync(path, 'utf8').trim().split('\n');
    const cells = lines.map((line) => line.split(' '));
    const truths = new Map(cells.map(([name, ...rgb]) => [name, { kind: 'tint', rgb: rgb.map(Number) }]));
    return {
      kind: 'tint',
      origin: path,
      warnings: [],
      names: () => [...truths.keys()],
      truthOf: ({ name }) => truths.get(name),
    };
  },
};

/** @type {any[]} */ (tasks).unshift(tint);
/** @type {any[]} */ (labelFormats).unshift(tints);
Object.assign(truthKinds, { tint: { words: 'tints', tasks: ['tint'], renumber: (truth) => truth } });

/** Options for `prepare`: pictures of one colour each, their labels, and a model that is right on RGB from 0 to 1. */
export async function tintJob(count = 24) {
  const pictures = {};
  const lines = [];
  for (let i = 0; i < count; i++) {
    const [r, g, b] = [53, 101, 197].map((step) => (30 + i * step) % 256);
    const create = /** @type {const} */ ({ width: 8, height: 8, channels: 3, background: { r, g, b } });
    pictures[`${i}.png`] = await sharp({ create }).png().toBuffer();
    lines.push(`${i}.png ${r / 255} ${g / 255} ${b / 255}`);
  }
  const model = colourModel('float32', [1, 3, 8, 8], [1, 0, 0, 0, 1, 0, 0, 0, 1]);
  return { input: folder(pictures), labels: file('true.tints', lines.join('\n')), model };
}
