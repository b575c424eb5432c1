import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { findPython } from '../../scripts/python.js';
import { inRepository, isFull, needs } from './cli.js';

export const needsPython = (...modules) =>
  needs(isFull && findPython(modules), `needs Python with ${modules.join(', ')}: npm run setup:python`);

const asBuffer = (data) => Buffer.from(data.buffer, data.byteOffset, data.byteLength);

export const digest = (...parts) =>
  parts
    .reduce((hash, part) => hash.update(asBuffer(part)), createHash('sha256'))
    .digest('hex')
    .slice(0, 16);

function withBase64(key, value) {
  return ArrayBuffer.isView(this[key]) ? asBuffer(this[key]).toString('base64') : value;
}

/** Calls `module.function` of test/oracles. Typed arrays travel as base64. */
export function ask(question, ...parameters) {
  const input = JSON.stringify(parameters, withBase64);
  const result = spawnSync(findPython([]), [inRepository('test/oracles/ask.py'), question], {
    input,
    encoding: 'utf8',
    maxBuffer: 1e9,
  });
  assert.equal(result.status, 0, result.stderr);
  return JSON.parse(result.stdout);
}

/** An oracle's answer as it was recorded, so that no Python is needed. `RECORD=1 node --test <file>` asks again. */
export function recorded(name, question, ...parameters) {
  const path = inRepository(`test/fixtures/recorded/${name}.json`);
  const asked = digest(Buffer.from(question + JSON.stringify(parameters, withBase64)));
  if (process.env.RECORD) writeFileSync(path, `${JSON.stringify({ asked, answer: ask(question, ...parameters) })}\n`);
  const record = JSON.parse(readFileSync(path, 'utf8'));
  assert.equal(record.asked, asked, 'the question has changed: run RECORD=1 node --test <file>');
  return record.answer;
}
