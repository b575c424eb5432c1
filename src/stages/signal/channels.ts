import * as z from 'zod';
import { DataError, suggest } from '../../errors.js';
import { splitCode } from '../../formats/miniseed/channel-codes.js';
import { withLengths } from '../../tensor/tensor.js';
import { nameList } from '../read/options.js';
import type { Reporter } from '../stage.js';
import { mixedToMono } from './mix.js';
import type { Recording } from './recording.js';
import { defineRecordingStage } from './recording-stage.js';

const componentOf = (name: string) => splitCode(name).component;

/** 1 and 2 are the horizontals nearest north and east. With a 3 and no Z, PhaseNet takes 3, 2, 1 for E, N, Z. */
function findChannel({ channels, named }: Recording, wanted: string): number {
  const exact = channels.findIndex((name) => name.toLowerCase() === wanted.toLowerCase());
  if (exact >= 0 || !named) return exact;
  const components = channels.map(componentOf);
  const numbered =
    components.includes('3') && !components.includes('Z') ? { E: '3', N: '2', Z: '1' } : { E: '2', N: '1' };
  const letter = wanted.toUpperCase();
  const found = [letter, numbered[letter as keyof typeof numbered]].find((each) => each && components.includes(each));
  if (found && components.indexOf(found) !== components.lastIndexOf(found)) {
    throw new DataError(
      `several channels are the component ${wanted}, among ${channels.join(', ')}. Name one in full.`,
    );
  }
  return found ? components.indexOf(found) : -1;
}

function chooseChannels(
  input: Recording,
  order: string[],
  missing: 'error' | 'zero',
  { count, warn }: Reporter,
): Recording {
  const picked = order.map((name) => findChannel(input, name));
  const absent = order.filter((_, i) => picked[i] === -1);
  const [firstAbsent] = absent;
  if (firstAbsent && (absent.length === order.length || missing === 'error')) {
    const names = input.channels.map((name) => name || '(an empty code)');
    throw new DataError([
      `there is no channel ${absent.join(', ')}. ${suggest(firstAbsent, names)}`,
      input.station
        ? `To pass over instruments such as ${input.station}, name those wanted: --set 'read-signal.match=HH?'`
        : '',
    ]);
  }
  // Zeros must not stand in for a direction that the instrument records under another name, such as R, T or X.
  const unplaced = input.channels.filter((name, i) => !picked.includes(i) && !/[ENZ]/.test(componentOf(name)));
  if (firstAbsent && input.station && unplaced.length > 0) {
    throw new DataError([
      `there is no channel ${absent.join(' or ')}, and which way ${unplaced.map((name) => `"${name}"`).join(' and ')} point is not known.`,
      `Name the channels in the model's order of ${order.join(', ')}: --set channels.order=...`,
    ]);
  }
  count('missing channels', absent.length);
  if (absent.length > 0) warn(`there is no channel ${absent.join(' or ')}, so zeros stand in`);
  const traces = picked.flatMap((source, channel) =>
    input.traces.filter((trace) => trace.channel === source).map((trace) => ({ ...trace, channel })),
  );
  return { ...input, channels: order, named: true, traces };
}

export const channels = defineRecordingStage({
  name: 'channels',
  summary: "Chooses and orders a recording's channels.",
  options: z.strictObject({
    order: nameList
      .optional()
      .describe(
        'Names, components (E, N, Z; 1 and 2 stand in for N and E), or indices where a file has no names. By default, all.',
      ),
    missing: z.enum(['error', 'zero']).default('error').describe('What to do where one is absent.'),
    mix: z.enum(['mono']).optional().describe('`mono` averages the chosen channels into one.'),
  }),
  role: 'color',
  wantsChannels: ({ order }) => order,
  describe(input, { order, mix }) {
    if (mix) return { ...withLengths(input, { channel: 1 }), channels: undefined };
    return order ? { ...withLengths(input, { channel: order.length }), channels: order } : input;
  },
  record(input, { order, missing, mix }, notes) {
    const chosen = order ? chooseChannels(input, order, missing, notes) : input;
    return mix ? mixedToMono(chosen) : chosen;
  },
});
