// Where a recording's windows lie, for each mode of the window stage.
import { DataError } from '../../errors.js';
import { itemAt } from '../../lists.js';
import { clamp } from '../../tensor/rounding.js';
import { grouped } from '../../wording.js';
import type { Reporter } from '../stage.js';
import { placed } from './marks.js';
import type { Recording } from './recording.js';

interface PlacementOptions {
  length: number;
  stride?: number;
  before?: number;
  lead?: number;
  tail: 'drop' | 'pad' | 'pad-short' | 'end';
}

export interface WindowPlacement {
  count: number;
  /** About how many samples lie between one window's start and the next. */
  stride: number;
  /** Starts never go backwards. A window may reach past either end of the recording. */
  startOf(index: number): number;
  /** The name of the event that a window is centred on. */
  eventOf?(index: number): string | undefined;
}

function slide(
  input: Recording,
  { length, stride = length, lead = 0, tail }: PlacementOptions,
  { count, warn }: Reporter,
): WindowPlacement {
  const total = lead + input.length;
  const whole = Math.max(Math.floor((total - length) / stride) + 1, 0);
  const covered = whole > 0 ? Math.max((whole - 1) * stride + length, tail === 'end' ? 0 : whole * stride) : 0;
  const left = total - covered;
  const extra = left > 0 && (tail === 'pad' || tail === (whole > 0 ? 'end' : 'pad-short'));
  if (whole === 0) {
    count('records shorter than a window');
    const outcome = extra ? 'is padded with zeros' : 'gives none; --set window.tail=pad would keep it';
    warn(`is shorter than a window of ${grouped(length)} samples, so it ${outcome}`);
  } else if (left > 0 && !extra) {
    count('samples dropped after the last window', left);
  }
  return {
    count: whole + Number(extra),
    stride,
    startOf: (index) => (index === whole && tail === 'end' ? total - length : index * stride) - lead,
  };
}

function clip(input: Recording, { length }: PlacementOptions, { count }: Reporter): WindowPlacement {
  if (input.length > length) count('clips cut to length');
  return { count: 1, stride: length, startOf: () => 0 };
}

function events(
  input: Recording,
  { length, before = length >> 1, tail }: PlacementOptions,
  { count, warn }: Reporter,
): WindowPlacement {
  const given = input.annotations ?? input.events;
  if (!given) {
    throw new DataError([
      'has no events, which window.mode=events needs.',
      "Give --labels with a table of events or an annotation file, or --labels annotations for the recording's own.",
    ]);
  }
  const inside = placed(input, given).filter(({ at }) => at >= 0 && at < input.length);
  const last = input.length - length;
  const kept = inside.filter(({ at }) => tail !== 'drop' || (at >= before && at - before <= last));
  count('events outside the recording', given.length - inside.length);
  count('events dropped for lying too near an end', inside.length - kept.length);
  if (kept.length === 0) warn('has no event with a whole window around it');
  const starts = kept.map(({ at }) => (tail === 'end' ? clamp(at - before, 0, Math.max(last, 0)) : at - before));
  return {
    count: kept.length,
    stride: length,
    startOf: (index) => itemAt(starts, index),
    eventOf: (index) => kept[index]?.name,
  };
}

export const placements = { slide, clip, events };
