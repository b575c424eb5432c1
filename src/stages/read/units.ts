// The physical units of a recording's channels: converting them, and keeping one dataset to the same ones.
import { DataError, UsageError } from '../../errors.js';
import type { Recording } from '../signal/recording.js';
import { converted } from './named-signals.js';

const STANDARD_GRAVITY = 9.80665;
/** For each quantity, the size of each of its units. */
const QUANTITIES: Record<string, number>[] = [
  { V: 1e9, mV: 1e6, uV: 1e3, nV: 1 },
  { g: STANDARD_GRAVITY, mg: STANDARD_GRAVITY / 1000, 'm/s2': 1, 'cm/s2': 0.01 },
  { Pa: 1, hPa: 100, kPa: 1000, mbar: 100, mmHg: 133.322387415, cmH2O: 98.0665 },
];
const UNITS = QUANTITIES.flatMap((sizes, quantity) =>
  Object.entries(sizes).map(([name, size]) => ({ name, size, quantity })),
);

function unitNamed(written = ''): (typeof UNITS)[number] | undefined {
  const plain = written
    .toLowerCase()
    .replace(/[\s^]/g, '')
    // Headers are read as Latin-1, in which UTF-8's micro sign is two letters.
    .replace(/^(â?µ|μ|î¼|\ufffd|micro)/, 'u')
    .replace(/^milli/, 'm')
    .replace(/volts?$/, 'v')
    .replace('²', '2');
  return UNITS.find(({ name }) => name.toLowerCase() === plain);
}

/** Converts each channel to the one of `wanted` that measures the same quantity. */
export function inUnits(recording: Recording, units: readonly ChannelUnit[], wanted: readonly string[]): Recording {
  const factors = new Map<number, number>();
  for (const name of wanted) {
    const target = unitNamed(name);
    if (!target)
      throw new UsageError(`read-signal.units: "${name}" is not one of ${UNITS.map((unit) => unit.name).join(', ')}.`);
    for (const [channel, own] of units.map(({ unit }) => unitNamed(unit)).entries())
      if (own?.quantity === target.quantity) factors.set(channel, own.size / target.size);
  }
  if (factors.size === 0)
    throw new DataError(`states no unit that converts to ${wanted.join(' or ')}, which read-signal.units asks for.`);
  const traces = recording.traces.map((trace) => {
    const factor = factors.get(trace.channel) ?? 1;
    return factor === 1 ? trace : { ...trace, read: converted(trace.read, (value) => value * factor) };
  });
  return { ...recording, traces };
}

export interface ChannelUnit {
  channel: string;
  unit: string;
}

/**
 * Nothing says which unit a model wants, so sources that differ are refused. A channel is held against the first
 * source's of the same name, or else of the same place. `converted` are the units that all sources are brought to.
 */
export function checkSameUnits(
  own: readonly ChannelUnit[],
  first: readonly ChannelUnit[],
  converted: readonly string[] = [],
  wantedChannels?: readonly string[],
): void {
  const wanted = own.filter(({ channel }) =>
    wantedChannels?.some((name) => name.toLowerCase() === channel.toLowerCase()),
  );
  for (const [place, written] of own.entries()) {
    if (wanted.length > 0 && !wanted.includes(written)) continue;
    const { channel, unit } = written;
    const counterpart = first.find((other) => other.channel === channel) ?? first[place];
    const found = unitNamed(unit);
    const expected = unitNamed(counterpart?.unit);
    if (!found || found === expected || found.quantity !== expected?.quantity) continue;
    if (converted.some((name) => unitNamed(name)?.quantity === found.quantity)) continue;
    throw new DataError([
      `has ${channel} in ${found.name}, and the first source has ${counterpart?.channel} in ${expected.name}.`,
      `Bring all to the unit that the model takes: --set read-signal.units=${expected.name} or read-signal.units=${found.name}`,
    ]);
  }
}
