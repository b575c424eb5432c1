// Sorts miniSEED files into recordings: the components of one instrument over one stretch of time.
import { distance } from 'fastest-levenshtein';
import { stemOf } from '../../formats/file-name.js';
import type { Run } from '../../formats/miniseed/runs.js';
import { groupBy } from '../../lists.js';
import type { Source } from '../../sources/source.js';
import type { Instruments } from './instruments.js';

interface Span {
  start: number;
  until: number;
}

/** One instrument's share of one file. */
interface Part extends Span {
  file: Source;
  /** The file's place in the input. */
  position: number;
  instrument: string;
  runs: Run[];
  ids: Set<string>;
}

type Parts = [Part, ...Part[]];

/** Day files run a little past midnight, so a slight overlap does not make two of them one recording. */
const coincide = (a: Span, b: Span) =>
  Math.min(a.until, b.until) - Math.max(a.start, b.start) > Math.min(a.until - a.start, b.until - b.start) / 2;

function recordingsOf(parts: Part[]): Parts[] {
  const recordings: (Span & { parts: Parts })[] = [];
  let open: typeof recordings = [];
  for (const part of parts.sort((a, b) => a.start - b.start)) {
    open = open.filter(({ until }) => until > part.start);
    // A second file of the same channel and time is another recording, not a part of this one.
    const repeats = (other: Part) => coincide(other, part) && [...part.ids].some((id) => other.ids.has(id));
    const apart = ({ parts: [first] }: (typeof open)[number]) => distance(first.file.name, part.file.name);
    const [home] = open
      .filter((recording) => coincide(recording, part) && !recording.parts.some(repeats))
      .sort((a, b) => apart(a) - apart(b));
    if (home) {
      home.parts.push(part);
      home.until = Math.max(home.until, part.until);
    } else {
      const recording: (typeof open)[number] = { start: part.start, until: part.until, parts: [part] };
      open.push(recording);
      recordings.push(recording);
    }
  }
  return recordings.map((recording) => recording.parts);
}

function partsOf(file: Source, position: number, all: readonly Run[], { taken }: Instruments): Part[] {
  const own = groupBy(
    all.filter(({ id }) => taken.has(id)),
    ({ id }) => taken.get(id) ?? id,
  );
  return [...own].map(([instrument, runs]) => ({
    file,
    position,
    instrument,
    runs,
    ids: new Set(runs.map(({ id }) => id)),
    start: runs.reduce((earliest, { start }) => Math.min(earliest, start), Number.POSITIVE_INFINITY),
    until: runs.reduce((latest, { until }) => Math.max(latest, until), Number.NEGATIVE_INFINITY),
  }));
}

/** The runs of a recording's files. Its first run carries the word on channels that were passed over. */
function runsOf(parts: Parts, { warnings }: Instruments): Run[] {
  const runs = parts.flatMap((part, file) => part.runs.map((run) => ({ ...run, file })));
  const [first] = runs;
  const warning = first && warnings.get(first.id);
  if (warning) first.warnings = [...(first.warnings ?? []), warning];
  return runs;
}

/** A recording has the name of its first file, with the instrument added where that file holds several. */
export function groupStations(
  indexed: ReadonlyMap<Source, readonly Run[]>,
  instruments: Instruments,
): Map<Source, Source[]> {
  const byFile = [...indexed].map(([file, runs], position) => partsOf(file, position, runs, instruments));
  const mixed = new Set(byFile.filter((parts) => parts.length > 1).flatMap((parts) => parts.map(({ file }) => file)));
  const byInstrument = [...groupBy(byFile.flat(), ({ instrument }) => instrument)].sort(([a], [b]) => (a < b ? -1 : 1));
  const byFirstFile = new Map<Source, Source[]>([...indexed.keys()].map((file) => [file, []]));
  for (const [instrument, all] of byInstrument) {
    for (const parts of recordingsOf(all)) {
      const [{ file: first }] = parts.sort((a, b) => a.position - b.position);
      const stem = stemOf(first.name);
      const suffix = mixed.has(first) ? `_${instrument.replace(/[^\w.-]/g, '_')}` : '';
      byFirstFile.get(first)?.push({
        ...first,
        name: stem + suffix + first.name.slice(stem.length),
        files: parts.map(({ file }) => file),
        runs: runsOf(parts, instruments),
      });
    }
  }
  return byFirstFile;
}
