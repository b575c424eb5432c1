// Sorts miniSEED files into recordings: the components of one instrument over one stretch of time.
import { distance } from 'fastest-levenshtein';
import { stemOf } from '../../formats/file-name.js';
import type { Run } from '../../formats/miniseed/runs.js';
import type { Source } from '../../sources/source.js';

interface Span {
  start: number;
  until: number;
}

/** One instrument's share of one file. */
interface Part extends Span {
  file: Source;
  runs: Run[];
  ids: Set<string>;
}

/** The id without its component letter. */
const instrumentOf = (id: string) => (id.endsWith('.') ? id : id.slice(0, -1));

/** Day files run a little past midnight, so a slight overlap does not make two of them one recording. */
const coincide = (a: Span, b: Span) =>
  Math.min(a.until, b.until) - Math.max(a.start, b.start) > Math.min(a.until - a.start, b.until - b.start) / 2;

function recordingsOf(parts: Part[]): Part[][] {
  const recordings: (Span & { parts: Part[] })[] = [];
  let open: typeof recordings = [];
  for (const part of parts.sort((a, b) => a.start - b.start)) {
    open = open.filter(({ until }) => until > part.start);
    // A second file of the same channel and time is another recording, not a part of this one.
    const repeats = (other: Part) => coincide(other, part) && [...part.ids].some((id) => other.ids.has(id));
    const apart = ({ parts }: (typeof open)[number]) => distance(parts[0]!.file.name, part.file.name);
    const [home] = open
      .filter((recording) => coincide(recording, part) && !recording.parts.some(repeats))
      .sort((a, b) => apart(a) - apart(b));
    if (home) {
      home.parts.push(part);
      home.until = Math.max(home.until, part.until);
    } else {
      open.push({ start: part.start, until: part.until, parts: [part] });
      recordings.push(open.at(-1)!);
    }
  }
  return recordings.map((recording) => recording.parts);
}

/** A recording has the name of its first file, with the instrument added where that file holds several. */
export function groupStations(indexed: ReadonlyMap<Source, readonly Run[]>): Map<Source, Source[]> {
  const byInstrument = new Map<string, Part[]>();
  const mixed = new Set<Source>();
  for (const [file, runs] of indexed) {
    const own = new Map<string, Part>();
    for (const run of runs) {
      const part = own.get(instrumentOf(run.id)) ?? {
        file,
        runs: [],
        ids: new Set<string>(),
        start: run.start,
        until: run.until,
      };
      own.set(instrumentOf(run.id), part);
      part.runs.push(run);
      part.ids.add(run.id);
      part.start = Math.min(part.start, run.start);
      part.until = Math.max(part.until, run.until);
    }
    if (own.size > 1) mixed.add(file);
    for (const [instrument, part] of own)
      byInstrument.get(instrument)?.push(part) ?? byInstrument.set(instrument, [part]);
  }

  const order = new Map([...indexed.keys()].map((file, position) => [file, position]));
  const byFirstFile = new Map<Source, Source[]>([...indexed.keys()].map((file) => [file, []]));
  for (const instrument of [...byInstrument.keys()].sort()) {
    for (const parts of recordingsOf(byInstrument.get(instrument)!)) {
      const { file: first } = parts.sort((a, b) => order.get(a.file)! - order.get(b.file)!)[0]!;
      const stem = stemOf(first.name);
      byFirstFile.get(first)!.push({
        ...first,
        name: mixed.has(first)
          ? `${stem}_${instrument.replace(/[^\w.-]/g, '_')}${first.name.slice(stem.length)}`
          : first.name,
        files: parts.map(({ file }) => file),
        runs: parts.flatMap(({ runs }, file) => runs.map((run) => ({ ...run, file }))),
      });
    }
  }
  return byFirstFile;
}
