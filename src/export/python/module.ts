// A Python module that does what a recipe does, with the libraries that its stages match.
import { itemAt } from '../../lists.js';
import type { PlannedStep } from '../../pipeline/plan/plan.js';
import { UnstatedStageError } from '../../pipeline/plan/value-steps.js';
import { formatSpec } from '../../tensor/tensor.js';
import type { ExportForm } from '../form.js';
import { audioWriters } from './audio.js';
import { checkKnownOptions } from './options.js';
import { pictureWriters } from './pictures.js';
import { type PythonReader, readers } from './reading.js';
import { literal } from './source.js';
import { valueWriters } from './values.js';

const writers = { ...pictureWriters, ...audioWriters, ...valueWriters };

/** Each name that the code may use, with its import and the package that has it. */
const IMPORTS: [name: string, line: string, install?: string][] = [
  ['fnmatch', 'import fnmatch'],
  ['math', 'import math'],
  ['Fraction', 'from fractions import Fraction'],
  ['cv2', 'import cv2', 'opencv-python'],
  ['np', 'import numpy as np', 'numpy'],
  ['scipy.fft', 'import scipy.fft', 'scipy'],
  ['scipy.signal', 'import scipy.signal', 'scipy'],
  ['soundfile', 'import soundfile', 'soundfile'],
  ['soxr', 'import soxr', 'soxr'],
  ['torch', 'import torch', 'torch'],
  ['Image', 'from PIL import Image', 'pillow'],
  ['ImageOps', 'from PIL import ImageOps', 'pillow'],
  ['v2', 'from torchvision.transforms import v2', 'torchvision'],
];

/** A mask is what becomes of a picture of ones that is padded with zeros. So nothing may move or mix it after that. */
function forMask(steps: readonly PlannedStep[]): PlannedStep[] {
  const isPadding = ({ stage, options }: PlannedStep) =>
    stage === 'pad' || ['letterbox', 'line', 'height'].includes(String(options.mode));
  const first = steps.findIndex(isPadding);
  const later = steps.slice(first < 0 ? steps.length : first + 1);
  const mixing = later.find(({ stage }) => ['resize', 'fit', 'interpolate'].includes(stage));
  if (mixing) throw new UnstatedStageError('pixel-mask', `it follows a ${mixing.stage} of the padded picture.`);
  return steps.map((step) => (isPadding(step) ? { ...step, options: { ...step.options, fill: [0] } } : step));
}

/** Axes are named by the user, too. */
const plainWords = (text: string) => text.replace(/[^\w ,?[\]-]/g, '_');

const functionOf = (head: string, about: string, lines: readonly string[]) =>
  [`def ${head}:`, `"""${about}"""`, ...lines].join('\n    ');

function entryPoint({ cut }: PythonReader): string {
  if ('one' in cut)
    return functionOf('preprocess(path)', "A file's tensor, without a batch axis.", [
      'x = read(path)',
      `return transform(${cut.one})`,
    ]);
  return functionOf('preprocess(path)', "The tensors of all of a file's samples, along a new first axis.", [
    'x = read(path)',
    ...(cut.setUp ?? []),
    `samples = ${cut.many}`,
    'return np.array([transform(sample) for sample in samples])',
  ]);
}

export const python: ExportForm<'python'> = {
  name: 'python',
  summary: 'A Python module with preprocess(path), which imports only the libraries that the recipe matches.',
  write({ recipe }) {
    const isMask = recipe.spec.mask;
    const steps = isMask ? forMask(recipe.steps) : recipe.steps;
    const first = itemAt(steps, 0);
    const reader = first.module ? undefined : readers[first.stage]?.(first, recipe);
    if (!reader) throw new UnstatedStageError(first.stage, 'it has no Python form.');

    const definitions = new Set<string>();
    const reading = [...reader.lines];
    const transforming = isMask ? ['x = np.ones_like(x)'] : [];
    for (const [i, { stage, module, options, spec }] of steps.slice(1).entries()) {
      const write = module ? undefined : writers[stage];
      if (!write)
        throw new UnstatedStageError(stage, module ? 'it is written in JavaScript.' : 'it has no Python form.');
      if (isMask && ['normalize', 'standardize', 'quantize'].includes(stage)) continue;
      const lines = [
        write(options, { input: itemAt(steps, i).spec, spec, define: (text) => definitions.add(text) }),
      ].flat();
      if (isMask && stage === 'interpolate') lines.push('x = np.ones_like(x)');
      (spec.continuous ? reading : transforming).push(...lines);
    }
    for (const step of steps) checkKnownOptions(step);
    if (transforming.some((line) => line.includes(':recorded]'))) transforming.unshift('recorded = x.shape[-1]');

    const gives = plainWords(`${formatSpec(recipe.spec)} as ${recipe.spec.axes.join(', ')}`);
    const code = [
      ...definitions,
      functionOf(
        'read(path)',
        `Gives ${plainWords(first.spec.channels?.join('') === 'RGB' ? 'RGB as height, width, channel' : 'the values of a file')}.`,
        [...reading, 'return x'],
      ),
      functionOf('transform(x)', `From one sample, as read gives it, to ${gives}.`, [
        ...transforming,
        'return np.array(x, order="C")',
      ]),
      entryPoint(reader),
    ].join('\n\n\n');
    const used = IMPORTS.filter(([name]) => new RegExp(`\\b${name}[.(]\\S`).test(code.replace(/"[^"\n]*"/g, '""')));
    const standard = used.filter(([, , install]) => !install).map(([, line]) => line);
    const packages = used.filter(([, , install]) => install);
    const head = [
      '"""Written by tensorprep. preprocess(path) gives the model\'s input."""',
      standard.join('\n'),
      packages.map(([, line]) => line).join('\n'),
      `RECIPE = ${literal(recipe.name)}`,
    ];
    const installs = [...new Set(packages.map(([, , install]) => install))];
    const notes = [
      `preprocess(path) gives ${gives}${'many' in reader.cut ? ', for each sample of the file' : ''}.`,
      `It needs: pip install ${installs.join(' ')}`,
    ];
    return { content: `${head.filter(Boolean).join('\n\n')}\n\n\n${code}\n`, notes };
  },
};
