import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import './fresh.js';

export const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const bin = inRepository('bin/tensorprep.js');
export const demo = {
  pipeline: inRepository('demo/pipeline.yaml'),
  input: inRepository('demo/pictures'),
  labels: inRepository('demo/val_map.txt'),
  model: inRepository('demo/shapes.onnx'),
};

export const shared = (path) => inRepository(`../shared/data/${path}`);

/** False under `npm test`. A single file runs in full, as `npm run test:full` does. */
export const isFull = process.env.TENSORPREP_TESTS !== 'quick';

/** Options for a test that takes long. */
export const slow = { skip: !isFull && 'runs in npm run test:full' };

/** Options for a test that needs a tool. CI installs them all, so there an absent one fails. */
export const needs = (present, reason) => ({ skip: slow.skip || (!present && !process.env.CI && reason) });

export const needsSharedData = {
  skip: slow.skip || (!existsSync(shared('')) && 'needs the real data in ../shared/data'),
};

/** Words, and objects that stand for flags: `{ maxFailed: 2, json: true }`. */
export const words = (...parts) =>
  parts.flatMap((part) =>
    typeof part === 'string'
      ? part
      : Object.entries(part).flatMap(([name, value]) => {
          const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
          return value === true
            ? flag
            : [value].flat().flatMap((each) => (each === undefined ? [] : [flag, String(each)]));
        }),
  );

export const tensorprep = (...parts) =>
  spawnSync(process.execPath, [bin, ...words(...parts)], { encoding: 'utf8', maxBuffer: 1e9 });

export function succeeds(...parts) {
  const result = tensorprep(...parts);
  assert.equal(result.status, 0, result.stderr);
  return result;
}

export const json = (...parts) => JSON.parse(succeeds(...parts, '--json').stdout);

export function fails(status, pattern, ...parts) {
  const result = tensorprep(...parts);
  assert.match(result.stderr, pattern);
  assert.doesNotMatch(result.stderr, /^\s+at /m, 'a stack trace reached the user');
  assert.equal(result.status, status, result.stderr);
  return result;
}

/** For assert.rejects and assert.throws. */
export const dataError = (message) => ({ exitCode: 1, message });
export const usageError = (message) => ({ exitCode: 2, message });
