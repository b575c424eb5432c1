// Reads the manual's console blocks, and runs them.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { shellWord } from '#dist/wording.js';
import { bin, inRepository } from './cli.js';
import { text } from './scratch.js';

export const pages = ['README.md', ...readdirSync(inRepository('docs')).map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith('.md'),
);

/** The contents of a page's fenced blocks in one language. */
export const blocksOf = (page, language = 'console') =>
  Array.from(
    text(inRepository(page)).matchAll(new RegExp(`^ *\`\`\`${language}\\n(.*?)^ *\`\`\``, 'gms')),
    ([, block]) => block,
  );

/** Runs a line as a terminal would, with both streams in one text. */
export function shell(command, cwd) {
  const script = `tensorprep() { ${shellWord(process.execPath)} ${shellWord(bin)} "$@"; }\nexec 2>&1\n${command}`;
  const { stdout, status } = spawnSync('sh', ['-c', script], { cwd, encoding: 'utf8' });
  return { printed: stdout, status };
}

/** Times vary, and a machine without onnxruntime-node uses onnxruntime-web. */
const steady = (line) => line.replace(/, in [\d.]+ s/g, ', in some s').replace(/onnxruntime-\w+/g, 'onnxruntime');

/** A number's width moves a table's columns. The digits of a name such as float32 or top-1 stay. */
export const withoutNumbers = (line) =>
  line.replace(/(?<![\w-])-?\d+([,.]-?\d+)*(e-?\d+)?/g, '#').replace(/(?<=\S) +/g, ' ');

/** `...` stands for any text. */
const patternOf = (line) =>
  new RegExp(
    `^${line
      .split('...')
      .map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
      .join('.*')}$`,
  );

/**
 * Runs each command of a block. The lines shown must be printed in that order, and are compared after `blur`.
 * The exit status must be `status`. By default that is 1 where an error is shown, and otherwise 0.
 */
export function assertPrints(block, cwd, { blur = (line) => line, status } = {}) {
  const steps = block.replaceAll('\\\n', '').split(/^\$ /m).slice(1);
  assert.ok(steps.length > 0, 'the block has no command');
  for (const step of steps) {
    const [command, ...shown] = step.trimEnd().split('\n');
    const result = shell(command, cwd);
    const printed = result.printed.split('\n').map((line) => blur(steady(line)));
    let position = 0;
    for (const line of shown.filter((each) => each.trim() !== '...')) {
      const pattern = patternOf(blur(steady(line)));
      position = printed.findIndex((each, i) => i >= position && pattern.test(each)) + 1;
      assert.ok(position > 0, `"${command}" did not print\n${line}\nIt printed\n${result.printed}`);
    }
    const showsError = shown.some((line) => line.startsWith('error:'));
    assert.equal(result.status, status ?? Number(showsError), `${command}\n${result.printed}`);
  }
}
