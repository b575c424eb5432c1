// Spreads samples that a file stores back to back over a clock that has gaps.
import { DataError } from '../../errors.js';
import type { StoredLabels, WrittenLabel } from '../../formats/written-labels.js';
import { itemAt } from '../../lists.js';
import { grouped } from '../../wording.js';
import type { Recording } from '../signal/recording.js';

/** Samples with no gap among them. */
export interface StoredStretch {
  /** The place of the first in the file. */
  stored: number;
  /** Its place on the recording's clock. */
  first: number;
  length: number;
}

function endOf(stretches: readonly StoredStretch[]): number {
  const { first, length } = itemAt(stretches, -1);
  return first + length;
}

/** `where` follows the gap's length in the message. */
export function checkGap(seconds: number, maxGap: number, where: string): void {
  if (seconds > maxGap)
    throw new DataError(
      `has a gap of ${grouped(Math.round(seconds))} s ${where}; the limit is ${grouped(maxGap)} s. Split the file there, or raise the limit with --set read-signal.maxGap=<seconds>.`,
    );
}

export function recordingWithGaps(recording: Recording, stretches: readonly StoredStretch[]): Recording {
  if (stretches.length === 1) return recording;
  const traces = recording.traces.flatMap(({ channel, read }) =>
    stretches.map(({ stored, first, length }) => ({
      channel,
      first,
      length,
      read: (from: number, into: Float64Array) => read(stored + from, into),
    })),
  );
  return { ...recording, traces, length: endOf(stretches) };
}

/** A gap has no label. */
export function labelsWithGaps(labels: StoredLabels, stretches: readonly StoredStretch[]): StoredLabels {
  if (stretches.length === 1) return labels;
  return {
    count: endOf(stretches),
    read(from, to) {
      const spread = new Array<WrittenLabel>(to - from).fill('');
      for (const { stored, first, length } of stretches) {
        const start = Math.max(from, first);
        const end = Math.min(to, first + length);
        if (end <= start) continue;
        for (const [i, label] of labels.read(stored + start - first, stored + end - first).entries())
          spread[start - from + i] = label;
      }
      return spread;
    },
  };
}
