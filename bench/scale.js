// How time and memory grow with samples, threads and a record's length. docs/performance.md has the method.
import { existsSync, mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { findPython } from '../scripts/python.js';
import { speech } from './cases/audio.js';
import { classified, located } from './cases/whole.js';
import { generated, here, repeat, SHARED_DATA, SHARED_PICTURES } from './inputs.js';
import { cost, heading, measure, remove, row, tensorprep } from './measure.js';

const { values: options } = parseArgs({
  options: { pictures: { type: 'string', default: SHARED_PICTURES }, data: { type: 'string', default: SHARED_DATA } },
});
const scratch = mkdtempSync(join(tmpdir(), 'tensorprep-bench-'));
const [input, output] = ['input', 'output'].map((name) => join(scratch, name));
const run = (pipeline, ...words) => tensorprep('run', pipeline, '--input', input, '--output', output, ...words);

/** The commands take turns, so that a drift in the machine's speed touches all alike. */
async function alternate(commands, times) {
  const runs = Object.entries(commands).map(([label, command]) => ({ label, command, costs: [] }));
  for (let time = 0; time < times; time++) {
    for (const { command, costs } of runs) {
      remove(output);
      costs.push(await measure(command));
    }
  }
  for (const { label, costs } of runs) row(label, cost(costs));
}

try {
  heading('Command', 'Cost');
  await alternate({ '`--help`': tensorprep('--help'), 'Node alone': [process.execPath, '-e', '0'] }, 21);

  repeat(options.pictures, 10_200, input);
  const threads = (jobs) => run('mlperf-resnet50', '--jobs', jobs);
  await alternate(
    {
      '10,200 pictures: one thread, held to one core': ['taskset', '--cpu-list', '0', ...threads(1)],
      '10,200 pictures: one thread': threads(1),
      '10,200 pictures: two threads': threads(2),
    },
    3,
  );

  for (const count of [50_000, 500_000]) {
    remove(input, output);
    repeat(here('../demo/pictures'), count, input);
    const commands = {
      '`run`': run('image', '--shape', '1,3,8,8'),
      '`run` again, with nothing to do': run('image', '--shape', '1,3,8,8'),
      '`check`': tensorprep('check', output),
      '`report`': tensorprep('report', output, '--output', join(scratch, 'report.html')),
    };
    for (const [label, command] of Object.entries(commands))
      row(`${count.toLocaleString('en')} samples: ${label}`, cost([await measure(command)]));
  }

  const wholeJobs = [
    ['MobileNet 0.25', classified, [], 'mobilenet_v1_0.25_128_quant.tflite', 'labels.txt'],
    ['YOLOX', located, ['yolox'], 'yolox_nano.onnx', 'instances.json'],
  ];
  for (const [title, inputOf, pipeline, model, labels] of existsSync(options.data) ? wholeJobs : []) {
    for (const count of [5000, 50_000]) {
      remove(input);
      inputOf(count).make(input, { data: options.data, scale: 1 });
      const places = ['--input', join(input, 'pictures'), '--labels', join(input, labels)];
      const command = tensorprep(
        'run',
        ...pipeline,
        '--model',
        join(options.data, 'models', model),
        ...places,
        '--verify',
      );
      await alternate({ [`${title} to a score, ${count.toLocaleString('en')} pictures`]: command }, 1);
    }
  }

  const python = findPython(['obspy']);
  for (const days of python ? [1, 10] : []) {
    remove(input);
    generated('stations', 24).make(input, { python, scale: days });
    await alternate({ [`\`phasenet\`, ${6 * days} station-days`]: run('phasenet') }, 1);
  }
  for (const hours of python ? [1, 10] : []) {
    remove(input);
    mkdirSync(input);
    speech.make(input, { python, scale: hours });
    const whisper = run('huggingface', '--processor', here('cases/whisper.json'));
    await alternate({ [`Whisper features, ${hours} h of audio`]: whisper }, 1);
  }
} finally {
  remove(scratch);
}
