// What a format of arrays or recordings gives. A new one is a file in this folder and a line in index.ts.
import type { Bytes } from '../../../formats/bytes.js';
import type { StoredArray } from '../../../formats/stored-array.js';
import type { Decimal } from '../../../formats/tables/cells.js';
import type { LabelsInside, StoredLabels } from '../../../formats/written-labels.js';
import type { Source } from '../../../sources/source.js';
import type { DType } from '../../../tensor/dtype.js';
import type { Recording } from '../../signal/recording.js';
import type { OwnLabels, Peek, ReadContext } from '../reader.js';

/** A source, with the bytes of its first file. */
export interface DataFile {
  source: Source;
  bytes: Bytes;
}

/** Where `--labels` points inside a file. A bare word has no `kind`, and means what is usual for the format. */
export interface LabelPlace {
  kind?: 'key' | 'column';
  name: string;
}

/** The place of the labels that a format has by its own rules. */
export const OWN_LABELS = 'own';

export interface ModelInputType {
  /** With the batch axis. */
  shape?: readonly (number | null)[];
  dtype?: DType;
}

/** What to take from a file. */
export interface ArrayChoice {
  key?: string;
  columns?: readonly string[];
  decimal?: Decimal;
  labels?: LabelPlace;
  /** For a file with no header: its type, its samples' shape or length, and how many values lie between their starts. */
  stored?: DType;
  sampleShape?: number[];
  rowLength?: number;
  step?: number;
  /** Only the shape and the labels will be used. */
  skipValues?: boolean;
}

export interface SignalChoice extends ArrayChoice {
  /** Names for channels that have none. */
  channels?: readonly string[];
  /** As the user or the pipeline states it. */
  sampleRate?: number;
  match?: string;
  maxGap: number;
  clock?: 'none' | 'gaps' | 'rate';
  pcm: 'scaled' | 'raw';
}

export interface OpenedArray {
  array: StoredArray;
  labels?: StoredLabels;
  /** Whether the file's form says that its first axis is of samples. */
  rows?: boolean;
  /** The names of its axes, where the format fixes them. */
  axes?: string[];
  /** Which axis is time, if it is read as a recording and the format fixes that. */
  timeAxis?: number;
  /** What the file says of the array as a recording. */
  about?: Partial<Pick<Recording, 'sampleRate' | 'start' | 'station' | 'channels'>>;
}

export interface OpenedRecording {
  recording: Recording;
  /** One for each row. */
  labels?: StoredLabels;
  /** Whether the rate was worked out from a clock, where none was stated. */
  rateFromClock?: true;
  /** Whether a table's clock showed that rows are missing. */
  gapsFromClock?: boolean;
  /** The unit of each channel as the file writes it, where the format has a place for one. */
  units?: readonly string[];
  /** The names of the signals that were left out for their rate, in a list for each rate. */
  otherRates?: string[][];
}

export interface DataFormat<Description extends { kind: string } = { kind: string }> {
  /** As `read-signal.formats` and `inspect` call it. */
  name: Description['kind'];
  /** As a sentence calls it. */
  title: string;
  extensions: readonly string[];
  /** The names of its files, where an extension does not tell them. */
  named?: RegExp;
  /** The names of files that are nothing alone, and that `group` makes into sources. */
  partsNamed?: RegExp;
  /** Whether `key` chooses among its arrays, or `columns` among its columns. */
  hasKeys?: true;
  hasColumns?: true;
  /** Its files hold finished samples, and never a recording. */
  holdsSamples?: true;
  /** Its files may start with any bytes, and are common beside other data. */
  anyBytes?: true;
  /** Whether a file that has the format's name, but not its signature, is opened so that its fault can be named. */
  mayHold?(bytes: Bytes): boolean;
  /** Whether a file in a folder that has the format's name holds arrays. By default it does. */
  isSource?(bytes: Bytes): boolean;
  ownLabels?(file: Source, bytes: Bytes): OwnLabels | undefined;
  /** Fills in what the files do not say of themselves, from the first of them and the model's input. */
  settle?(
    file: DataFile,
    given: ArrayChoice,
    input: ModelInputType,
  ): Pick<ArrayChoice, 'stored' | 'sampleShape' | 'rowLength' | 'step'>;
  /** Whether a file has the format's signature. A text format has none, and is known by its extension. */
  recognises?(bytes: Bytes): boolean;
  /** Whether its files are looked for among those of a folder that have no known extension. */
  oftenUnnamed?: boolean;
  /** Whether its files more often hold the labels of other files than samples. */
  oftenLabels?: boolean;
  /** For a format of several files: the one to give in place of `part`, where that is one of the others. */
  mainFileOf?(part: Source): Source | undefined;
  /** Gives the sources that stand in the place of some of `files`, where a source is not simply a file. */
  group?(
    files: readonly Source[],
    choice: Pick<SignalChoice, 'key' | 'match' | 'labels'> & { wantedChannels?: readonly string[] },
    peek: Peek,
  ): Map<Source, Source[]> | Promise<Map<Source, Source[]>>;
  /** For the pipeline `array`. A format without `openRecording` is read so for `signal` too. */
  openArray?(file: DataFile, choice: ArrayChoice, context: ReadContext): Promise<OpenedArray>;
  openRecording?(file: DataFile, choice: SignalChoice, context: ReadContext): Promise<OpenedRecording>;
  /** For `--labels annotations`, or `annotations:which`. */
  annotations?(
    file: DataFile,
    which: string | undefined,
    choice: SignalChoice,
    context: ReadContext,
  ): Promise<LabelsInside>;
  /** For `inspect --json`. */
  describe(file: DataFile, context: ReadContext): Promise<Description>;
  /** For `inspect`: rows of cells, to be printed in columns. */
  rows(description: Description): string[][];
}
