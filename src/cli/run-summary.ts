import { aippOf, describeSource } from '../formats/aipp/settings.js';
import type { PrepareResult, UnsavedResult } from '../index.js';
import type { PlannedStep } from '../pipeline/plan/plan.js';
import { formatSpec } from '../tensor/tensor.js';
import { counted, figure, grouped, percent } from '../wording.js';
import { table } from './terminal.js';

type Line = string | false | undefined;

function outputLines({ outputs, map, shard }: PrepareResult): string[] {
  const rows = outputs.map((output) => {
    const size =
      output.fileBytes === null
        ? 'sizes vary'
        : `${grouped(output.fileBytes)} bytes per ${output.packed ? 'sample' : 'file'}`;
    const rate = output.sampleRate ? ` at ${figure(output.sampleRate)} Hz` : '';
    return [
      output.folder,
      `${formatSpec(output)} (${output.aipp ? describeSource(aippOf(output.aipp)) : output.axes.join(', ')})${rate}, ${size}`,
    ];
  });
  return table([...rows, [map, shard ? `comes with "tensorprep merge", when all ${shard.count} shards are done` : '']]);
}

function closingLines(result: PrepareResult | UnsavedResult): Line[] {
  const { outputs, passedOver, assumptions, labels } = result;
  return [
    labels && `Labels are from ${labels}.`,
    passedOver > 0 && `Passed over ${counted(passedOver, 'file')} of other kinds.`,
    ...outputs.map(
      ({ name, deviceWork }) =>
        deviceWork.length > 0 &&
        `For ${name}, ${deviceWork.join(' and ')} is left to the device; verify does it on the host.`,
    ),
    ...assumptions,
    'usage' in result && result.usage && `Use it with: ${result.usage}`,
  ];
}

export function stageTable(stages: readonly PlannedStep[]): string[] {
  const options = (values: object) =>
    Object.entries(values)
      .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
      .join(' ');
  return table(stages.map((step) => [step.stage, formatSpec(step.spec), options(step.options)]));
}

export function planLines(result: PrepareResult): Line[] {
  return [
    ...result.outputs.flatMap(({ name, stages }) => [`${name}:`, ...stageTable(stages)]),
    `Dry run: ${counted(result.sources, 'source')} would go to`,
    ...outputLines(result),
    ...closingLines(result),
  ];
}

function profileLines({ profile, written }: PrepareResult): string[] {
  const times = Object.entries(profile ?? {}).sort(([, a], [, b]) => b - a);
  const total = times.reduce((sum, [, time]) => sum + time, 0);
  const rows = times.map(([stage, time]) => [
    stage,
    percent(time / total, 1),
    `${(time / Math.max(written, 1)).toFixed(3)} ms per sample`,
  ]);
  return profile ? ["The threads' time, by stage:", ...table(rows)] : [];
}

const countLines = ({ outputs }: Pick<UnsavedResult, 'outputs'>): Line[] => [
  ...outputs.flatMap(({ name, counts }) =>
    Object.entries(counts).map(([what, count]) => `${outputs.length > 1 ? `${name}: ` : ''}${what}: ${grouped(count)}`),
  ),
  ...outputs.map(
    ({ name, clipped = 0, levels }) =>
      levels && `${name}: ${percent(clipped)} of values clipped; levels from ${levels[0]} to ${levels[1]}.`,
  ),
];

export function unsavedLines(result: UnsavedResult): Line[] {
  const { verification, failed, seconds } = result;
  return [
    `${counted(verification.samples, 'sample')} made, ${grouped(failed)} failed, in ${seconds.toFixed(1)} s. No tensor was written: --output keeps them.`,
    ...countLines(result),
    ...closingLines(result),
  ];
}

export function runLines(result: PrepareResult): Line[] {
  const { written, reused, failed, seconds, checked } = result;
  const [inference] = checked?.inference ?? [];
  return [
    `${counted(written, 'sample')} written, ${grouped(reused)} reused, ${grouped(failed)} failed, in ${seconds.toFixed(1)} s.`,
    ...outputLines(result),
    ...countLines(result),
    ...profileLines(result),
    checked &&
      !result.verification &&
      `Checked the size of ${counted(checked.files, 'file')}.${inference ? ` Ran ${counted(inference.samples, 'sample')} through the model with ${inference.backend}.` : ` No sample was run: ${checked.notRun}.`}`,
    ...closingLines(result),
  ];
}
