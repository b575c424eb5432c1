import assert from 'node:assert/strict';
import { Scoring } from '#dist/tasks/scoring.js';
import { readSettings } from '#dist/tasks/settings.js';

export const output = (shape, values, { name = 'y', kind = 'real' } = {}) => ({
  name,
  shape,
  kind,
  values: Float32Array.from([values].flat(9)),
});

/** A picture that was stretched to the model's input. Sizes are [width, height]. */
export const picture = (truth, [width, height] = [128, 128], input = [64, 64], name = 'a.jpg') => ({
  name,
  source: name,
  truth,
  facts: { width, height, toSource: [width / input[0], 0, height / input[1], 0] },
  input: { shape: [3, input[1], input[0]], axes: ['channel', 'height', 'width'] },
});

export const window = (truth, firstSample, length, facts = {}) => ({
  name: `day_${firstSample}`,
  source: 'day',
  truth,
  facts: { firstSample, sampleRate: 100, ...facts },
  input: { shape: [3, length], axes: ['channel', 'time'] },
});

export const plain = (truth, name = 'a') => ({ name, source: name, truth, facts: {} });

/** Scores pairs of a sample and its outputs. `saved` is the text of the predictions, and `files` their folder. */
export async function scored(pairs, { set, ...options } = {}) {
  const [pieces, files, judgements] = [[], {}, []];
  const sink = { write: (text) => pieces.push(text), add: (name, bytes) => Object.assign(files, { [name]: bytes }) };
  const scoring = new Scoring({ ...options, settings: readSettings(set), savePredictions: () => sink });
  const answered = pairs.filter(([, outputs]) => outputs).map(([sample, outputs]) => [sample, [outputs].flat()]);
  scoring.readAhead(() => answered);
  for (const [sample, outputs] of pairs)
    judgements.push(await (outputs ? scoring.add(sample, [outputs].flat()) : scoring.miss(sample)));
  return { ...scoring.finish(), judgements, scoring, saved: pieces.join(''), files };
}

export function assertClose(found, expected, tolerance = 1e-6) {
  for (const [key, value] of Object.entries(expected))
    assert.ok(Math.abs(found[key] - value) <= tolerance, `${key} is ${found[key]}, not ${value}`);
}
