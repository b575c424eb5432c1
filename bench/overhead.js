// Runs that have next to nothing to convert, so that their time is start-up and bookkeeping.
import { join } from 'node:path';
import { here, repeat } from './inputs.js';
import { cost, heading, measure, medianSeconds, remove, row } from './measure.js';

const cases = [
  {
    label: 'One picture, start to exit',
    times: 11,
    words: ['mlperf-resnet50'],
    fill: (input, { pictures }) => repeat(pictures, 1, input),
  },
  {
    label: '50,000 samples again, with nothing to do',
    times: 3,
    again: true,
    words: ['image', '--shape', '1,3,8,8'],
    fill: (input, { scale }) => repeat(here('../demo/pictures'), 50_000 * scale, input),
  },
];

/** `baseline` is another built checkout, which is timed in turn with this one. */
export async function measureOverhead(scratch, options) {
  const checkouts = [here('..'), ...(options.baseline ? [options.baseline] : [])];
  heading('Case', 'tensorprep', ...(options.baseline ? ['Baseline', 'Ratio'] : []));
  for (const { label, times, again, words, fill } of cases) {
    const input = join(scratch, 'overhead');
    fill(input, options);
    const contenders = checkouts.map((checkout, i) => {
      const output = join(scratch, `overhead-${i}`);
      const places = ['--input', input, '--output', output, '--jobs', `${options.jobs}`];
      return {
        output,
        runs: [],
        command: [process.execPath, join(checkout, 'bin/tensorprep.js'), 'run', ...words, ...places],
      };
    });
    // The first run is not counted.
    for (let time = 0; time <= times; time++) {
      for (const { command, output, runs } of contenders) {
        const result = await measure(command);
        if (time > 0) runs.push(result);
        if (!again) remove(output);
      }
    }
    const [ours, theirs] = contenders.map(({ runs }) => runs);
    const beside = theirs ? [cost(theirs), (medianSeconds(theirs) / medianSeconds(ours)).toFixed(2)] : [];
    row(label, cost(ours), ...beside);
    remove(input, ...contenders.map(({ output }) => output));
  }
}
