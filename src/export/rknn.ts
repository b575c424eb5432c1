import { extname } from 'node:path';
import { normalizingOf, UnstatedStageError } from '../pipeline/plan/value-steps.js';
import { ZERO_CHANNEL } from '../tensor/tensor.js';
import type { ExportForm } from './form.js';
import { channelsOf, takenBy, valueStepsFor } from './pixels.js';
import { literal } from './python/source.js';

export const rknn: ExportForm<'rknn'> = {
  name: 'rknn',
  summary: "The arguments of rknn.config, for Rockchip's RKNN Toolkit: as Python, or as JSON for a .json file.",
  write({ recipe, model, path }) {
    const values = valueStepsFor(recipe);
    const channels = channelsOf(values);
    if (channels.includes(ZERO_CHANNEL)) throw new UnstatedStageError('layout', 'RKNN does not add a fourth channel.');
    const { mean, std } = normalizingOf(values);
    const order = channels.length === 1 ? 'grey' : channels.join('');
    const config = { mean_values: [mean], std_values: [std], quant_img_RGB2BGR: order === 'BGR' };
    const python = [
      '# Written by tensorprep. Use it as rknn.config(**RKNN_CONFIG, target_platform="rk3588").',
      `# The model takes ${order}, and the values follow that order.`,
      'RKNN_CONFIG = dict(',
      ...Object.entries(config).map(([name, value]) => `    ${name}=${literal(value)},`),
      ')',
    ];
    const isRaw =
      recipe.spec.normalizing || !recipe.steps.some(({ stage }) => ['normalize', 'quantize'].includes(stage));
    const inputs = model.model?.inputs.length ?? 1;
    const notes = [
      `mean_values=${literal([mean])}, std_values=${literal([std])}`,
      order === 'BGR'
        ? 'Give the device raw BGR pixels. RKNN swaps the colours only of the JPEG and PNG files that it calibrates on.'
        : `Give the device raw ${order} pixels.`,
      recipe.spec.quantization && 'The stage quantize is left out, because RKNN quantises by its own calibration.',
      !isRaw && 'Calibrate on raw pixels too: run with --target rknn --quantize raw.',
      inputs > 1 &&
        `The model has ${inputs} inputs. Add an entry to both lists for each of the others, in the model's order.`,
    ];
    return {
      content: `${extname(path).toLowerCase() === '.json' ? JSON.stringify(config) : python.join('\n')}\n`,
      takes: takenBy(values),
      facts: { config },
      notes: notes.filter((note) => typeof note === 'string'),
    };
  },
};
