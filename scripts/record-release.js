// Records what a release promises, for test/released.test.js: node scripts/record-release.js <built checkout> <name>
import { execFileSync } from 'node:child_process';
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { inRepository } from '#test/cli.js';
import { datasets, fixTimes, interfaceOf, RECORDED_HOME, relocate } from '#test/release.js';
import { folder } from '#test/scratch.js';

const [checkout, name] = process.argv.slice(2);
const home = folder();
cpSync(inRepository('test/fixtures/released/inputs'), join(home, 'inputs'), { recursive: true });
fixTimes(home);
for (const [output, call] of Object.entries(datasets)) {
  const words = [resolve(checkout, 'bin/tensorprep.js'), 'run', ...call.split(' '), '--output', output];
  execFileSync(process.execPath, words, { cwd: home });
}
relocate(home, home, RECORDED_HOME);
rmSync(join(home, 'inputs'), { recursive: true });
writeFileSync(join(home, 'interface.txt'), `${(await interfaceOf(resolve(checkout), folder())).join('\n')}\n`);
cpSync(home, inRepository(`test/fixtures/released/${name}`), { recursive: true });
