import { DataError } from '../../../errors.js';
import { indexMiniseed, isMiniseed, joinRuns, type Run } from '../../../formats/miniseed/runs.js';
import type { Source } from '../../../sources/source.js';
import type { Summary } from '../../../tensor/statistics.js';
import { counted, figure } from '../../../wording.js';
import { isoTime } from '../../signal/recording.js';
import { chooseInstruments } from '../instruments.js';
import { recordingOfRuns, traceReader } from '../miniseed-traces.js';
import { groupStations } from '../stations.js';
import { summariseTrace, summaryText } from './description.js';
import type { DataFormat } from './format.js';

export interface TraceDescription extends Summary {
  id: string;
  start: string;
  sampleRate: number;
  samples: number;
}

function recordingsOf(indexed: Map<Source, Run[]>, match?: string, wanted?: readonly string[]): Map<Source, Source[]> {
  const ids = new Set<string>();
  for (const runs of indexed.values()) for (const { id } of runs) ids.add(id);
  return groupStations(indexed, chooseInstruments(ids, match, wanted));
}

export const miniseed: DataFormat<{ kind: 'miniseed'; traces: TraceDescription[] }> = {
  name: 'miniseed',
  title: 'miniSEED',
  extensions: ['.mseed', '.miniseed', '.mseed2', '.mseed3', '.msd', '.ms', '.ms3', '.seed'],
  recognises: isMiniseed,
  // An archive's files are named for their day.
  oftenUnnamed: true,
  group(files, { match, wantedChannels }, peek) {
    const indexed = new Map<Source, Run[]>();
    for (const file of files) {
      // A file that cannot be indexed stays a source of its own, and fails as one.
      const runs = peek(file, (bytes) => isMiniseed(bytes) && indexMiniseed(bytes));
      if (runs && runs.length > 0) indexed.set(file, runs);
    }
    return recordingsOf(indexed, match, wantedChannels);
  },
  async openRecording({ source, bytes }, { match, maxGap }, context) {
    const sources = source.runs
      ? [source]
      : [...recordingsOf(new Map([[source, indexMiniseed(bytes)]]), match, context.wantedChannels).values()].flat();
    const [only, ...others] = sources;
    if (others.length > 0) {
      const instruments = sources.map(({ runs }) => `${runs?.[0]?.id.slice(0, -1)}`);
      throw new DataError(
        `holds the instruments ${instruments.join(', ')}. Choose one with --set read-signal.match=...`,
      );
    }
    const files = (only?.files ?? []).map((file) => context.files.bytes(file));
    return { recording: recordingOfRuns(only?.runs ?? [], files, maxGap, context) };
  },
  async describe({ bytes }, { warn }) {
    const runs = indexMiniseed(bytes);
    for (const { warnings = [] } of runs) warnings.forEach(warn);
    const traces = joinRuns(runs).map((trace) => {
      const { id, start, sampleRate, samples } = trace;
      return {
        id,
        start: isoTime(start),
        sampleRate,
        samples,
        ...summariseTrace(samples, traceReader(trace, [bytes], warn)),
      };
    });
    return { kind: 'miniseed', traces };
  },
  rows: ({ traces }) =>
    traces.map((trace) => [
      trace.id,
      trace.start,
      `${figure(trace.sampleRate)} Hz`,
      counted(trace.samples, 'sample'),
      summaryText(trace),
    ]),
};
