import type { AippFields } from '../formats/aipp/fields.js';
import {
  aippOf,
  describeSource,
  dynamicAdvice,
  formatName,
  isSized,
  outputOf,
  sourceBytes,
} from '../formats/aipp/settings.js';
import type { Description } from '../index.js';
import type { Port } from '../models/model.js';
import { dataFormats } from '../stages/read/formats/index.js';
import { formatShape, formatSpec } from '../tensor/tensor.js';
import { counted, figure, grouped } from '../wording.js';
import { table } from './terminal.js';

function portRow({ name, dtype, shape, bytes, sampleBytes, quantization }: Port): string[] {
  const sizes = [
    bytes !== null && `${grouped(bytes)} bytes`,
    sampleBytes !== null && sampleBytes !== bytes && `${grouped(sampleBytes)} bytes per sample`,
    quantization &&
      `${quantization.dtype === dtype ? '' : `to ${quantization.dtype} with `}scale ${quantization.scale.map(figure).join(' ')}, zero point ${quantization.zeroPoint.join(' ')}`,
  ];
  return [name, dtype, shape ? formatShape(shape) : 'any shape', sizes.filter(Boolean).join(', ')];
}

function aippLines(fields: AippFields): string[] {
  if (fields.aipp_mode === 'dynamic') return dynamicAdvice(fields).map((line) => `  ${line}`);
  const aipp = aippOf(fields);
  const { source, crop, csc, padding, mean, min, varReci } = aipp;
  const { width, height, channels } = outputOf(aipp);
  const list = (values: number[]) => values.map(figure).join(', ');
  const rows = [
    [
      'takes',
      source.width
        ? `${describeSource(aipp)}, ${grouped(sourceBytes(aipp))} bytes`
        : `${formatName(aipp)} at the model's size`,
    ],
    aipp.swapRbUv && ['swaps', aipp.format === 'YUV420SP_U8' ? 'U and V' : 'R and B'],
    crop && ['crops', `${crop.width}x${crop.height} from ${crop.left}, ${crop.top}`],
    csc && ['matrix', `${list(csc.matrix)}; bias in ${list(csc.inputBias)}, out ${list(csc.outputBias)}`],
    ['values', `mean ${list(mean)}; min ${list(min)}; var_reci ${list(varReci)}`],
    fields.padding && [
      'pads',
      `left ${padding.left}, right ${padding.right}, top ${padding.top}, bottom ${padding.bottom} with ${padding.value}`,
    ],
    isSized(aipp) && ['gives', `${width}x${height}x${channels}`],
  ];
  return table(rows.filter((row) => Array.isArray(row)));
}

export function linesOf(description: Description): string[] {
  switch (description.kind) {
    case 'model':
      return [
        `${description.format} model`,
        'Inputs:',
        ...table(description.inputs.map(portRow)),
        ...description.inputs.flatMap(({ name, aipp }) => (aipp ? [`AIPP on ${name}:`, ...aippLines(aipp)] : [])),
        'Outputs:',
        ...table(description.outputs.map(portRow)),
      ];
    case 'picture':
      return [`${description.format} picture, ${description.width} wide and ${description.height} high`];
    case 'container':
      return [
        `A ${description.format} that holds:`,
        ...table([
          ...Object.entries(description.sources).map(([extension, count]) => [extension, counted(count, 'file')]),
          ...(description.otherFiles > 0 ? [['not read', counted(description.otherFiles, 'file')]] : []),
          ...(description.fields.length > 0 ? [['fields', description.fields.join(', ')]] : []),
        ]),
      ];
    case 'aipp':
      return description.blocks.flatMap((fields) => [
        `AIPP for input ${fields.related_input_name ?? fields.related_input_rank ?? 0}:`,
        ...aippLines(fields),
      ]);
    case 'dataset':
      return [
        `Prepared dataset for the target ${description.target}`,
        'Outputs:',
        ...table(
          Object.entries(description.outputs).map(([name, output]) => [name, formatSpec(output), output.pipeline.name]),
        ),
        'Subsets:',
        ...table(
          Object.values(description.subsets).map(({ map, samples, outputs }) => [
            map,
            counted(samples, 'sample'),
            outputs.join(', '),
          ]),
        ),
      ];
    default:
      return table(dataFormats.find(({ name }) => name === description.kind)?.rows(description) ?? [], '');
  }
}
