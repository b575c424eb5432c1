import * as z from 'zod';
import { DataError, suggest } from '../../errors.js';
import { withLengths } from '../../tensor/tensor.js';
import { nameList } from '../read/file-kinds.js';
import { defineRecordingStage } from '../stage.js';
import type { Recording } from './recording.js';

/** The component of a code such as BHZ, or of the letter alone. */
const componentOf = (name: string) => (name.length === 1 || name.length === 3 ? name.at(-1)!.toUpperCase() : '');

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
  }),
  describe: (input, { order }) =>
    order ? { ...withLengths(input, { channel: order.length }), channels: order } : input,
  record(input, { order, missing }, { count, warn }) {
    if (!order) return input;
    const picked = order.map((name) => findChannel(input, name));
    const absent = order.filter((_, i) => picked[i] === -1);
    if (absent.length === order.length || (absent.length > 0 && missing === 'error')) {
      throw new DataError([
        `there is no channel ${absent.join(', ')}. ${suggest(absent[0]!, input.channels)}`,
        input.station
          ? `To pass over instruments such as ${input.station}, name those wanted: --set 'read-signal.match=HH?'`
          : '',
      ]);
    }
    count('missing channels', absent.length);
    if (absent.length > 0) warn(`there is no channel ${absent.join(' or ')}, so zeros stand in`);
    const traces = picked.flatMap((source, channel) =>
      input.traces.filter((trace) => trace.channel === source).map((trace) => ({ ...trace, channel })),
    );
    return { ...input, channels: order, named: true, traces };
  },
});
