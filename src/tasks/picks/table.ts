// The table of picks that --save-predictions writes, and that `score` reads again.
import { DataError } from '../../errors.js';
import type { TrueEvent } from '../../labels/truth.js';
import { groupBy, itemAt } from '../../lists.js';
import type { Batch } from '../../runtimes/runtime.js';
import { csvRow, short } from '../figures.js';
import { finishedName, numberAt, parseFinishedName, textAt } from '../finished.js';
import { type Outputs, valueAt } from '../outputs.js';
import type { FinishedTable, HeadedRow } from '../task.js';
import { windowLengthOf } from './curves.js';
import { filledLengthOf, microsecondsOf, type Pick, Track } from './track.js';

export const PICKS_HEADER = csvRow('source', 'station', 'phase', 'sample', 'time', 'probability');

export function pickRow(track: Track, { name, position, probability }: Pick): string {
  const { sample, time } = track.describe(position);
  return csvRow(track.source, track.station, name, sample, time, short(probability));
}

const phaseOf = (row: HeadedRow) => textAt(row, 'phase').replace(/^[ps]$/, (letter) => letter.toUpperCase());

/** The time is the finer of the two, but a spreadsheet may have cut its fraction off or spelt it in another way. */
function pickOf(row: HeadedRow, track: Track): Pick {
  const name = phaseOf(row);
  const time = track.hasClock ? microsecondsOf(row.cells.time) : undefined;
  if (time === undefined && !row.cells.sample)
    throw new DataError(
      `line ${row.line} needs a sample, or a time such as 2020-01-31T12:00:00.25Z of a recording with a clock.`,
    );
  const at = (event: Omit<TrueEvent, 'name'>) => track.positionOf({ name, ...event });
  const sample = row.cells.sample ? numberAt(row, 'sample') : undefined;
  const byTime = time !== undefined && (sample === undefined || track.describe(at({ time })).sample === sample);
  const probability = row.cells.probability ? numberAt(row, 'probability') : 1;
  return { name, position: Math.round(at(byTime ? { time } : { sample })), probability };
}

/** The index of the first of the sorted picks that is not before this position. */
function firstFrom(picks: readonly Pick[], position: number): number {
  let low = 0;
  let high = picks.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (itemAt(picks, middle).position < position) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Gives each window an output for each phase, with the position and probability of the picks that lie in it. */
export const picksTable: FinishedTable = {
  needs: '"source", "phase" and "sample" or "time"',
  isHeader: (headings) =>
    ['source', 'phase'].every((each) => headings.includes(each)) &&
    ['sample', 'time'].some((each) => headings.includes(each)),
  read(rows, samples) {
    if (!samples.every((sample) => windowLengthOf(sample)))
      throw new DataError(
        'holds picks, which need the windows that the model was given. Name their dataset with --dataset.',
      );
    const bySource = groupBy(rows, (row) => textAt(row, 'source'));
    const unmatched = new Set([...bySource.values()].flat());
    const rowCount = unmatched.size;
    const named = new Set([...unmatched].map(phaseOf).filter(Boolean));
    // A table with no pick at all has still missed the arrivals.
    const phases = [...(named.size > 0 ? named : ['P'])].sort();
    const outputs = phases.map((phase) => ({
      name: finishedName('picks', phase),
      results: new Map<number, () => Batch>(),
    }));
    const recordings = groupBy(samples.entries(), ([, { source, facts }]) => `${source}\0${facts.station}`);
    for (const windows of recordings.values()) {
      const track = new Track(itemAt(windows, 0)[1], []);
      const picks = (bySource.get(track.source) ?? [])
        .filter((row) => ['', track.station].includes(textAt(row, 'station')))
        .map((row) => ({ ...pickOf(row, track), row }))
        .sort((a, b) => a.position - b.position);
      for (const [place, window] of windows) {
        const start = track.startOf(window);
        const end = start + filledLengthOf(window);
        const inside = picks.slice(firstFrom(picks, start), firstFrom(picks, end));
        for (const { row } of inside) unmatched.delete(row);
        for (const [i, { results }] of outputs.entries()) {
          results.set(place, () => {
            const own = inside.filter(({ name }) => name === phases[i]);
            const data = Float64Array.from(own.flatMap(({ position, probability }) => [position, probability]));
            return { dtype: 'float64', shape: [own.length, 2], data };
          });
        }
      }
    }
    return {
      outputs: rowCount > 0 && unmatched.size === rowCount ? [] : outputs,
      unmatched: [...unmatched].map((row) => `${textAt(row, 'source')} on line ${row.line}`),
    };
  },
};

/** The phases and picks in such outputs. Undefined for a model's own outputs. */
export function finishedPicksOf(outputs: Outputs): { phases: string[]; picks: Pick[] } | undefined {
  const phases = outputs
    .map(({ name }) => parseFinishedName(name))
    .flatMap((parsed) => (parsed?.task === 'picks' ? parsed.part : []));
  if (phases.length === 0) return undefined;
  const picks = outputs.flatMap(({ values }, phase) =>
    Array.from({ length: values.length / 2 }, (_, row) => ({
      name: itemAt(phases, phase),
      position: valueAt(values, 2 * row),
      probability: valueAt(values, 2 * row + 1),
    })),
  );
  return { phases, picks };
}
