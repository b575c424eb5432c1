// Sleep-EDF and others keep a night's stages in an EDF+ file of their own. This finds the recording that each is for.
import { posix } from 'node:path';
import { stemOf } from '../../formats/file-name.js';
import { groupBy } from '../../lists.js';

export interface EdfFile {
  name: string;
  /** The start that its header states. */
  started: string;
  hasSignals: boolean;
}

/** In Sleep-EDF the last letter before the dash is the scorer's, and differs between the two files. */
const SLEEP_EDF = /^(s[ct]\d{4}[a-z])\w-(psg|hypnogram)$/;
const ROLE =
  /psg|eeg|signals?|recording|hyp(no(gram)?)?|(sleep)?[ _-]?(scoring|stages?|staging)|annot(ations?)?|events|labels/g;
/** What an anonymised header holds. */
const NO_START = '01.01.85 00.00.00';

/** A file's name without the words that say what it holds. */
function nightOf({ name }: EdfFile): string {
  const stem = stemOf(posix.basename(name)).toLowerCase();
  const words = stem.replace(ROLE, ' ').match(/[\p{L}\d]+/gu) ?? [];
  return SLEEP_EDF.exec(stem)?.[1] ?? words.join(' ');
}

/** Names with different numbers are of different nights, whatever their headers say. */
function numbersDiffer(a: EdfFile, b: EdfFile): boolean {
  const [first, second] = [a, b].map((file) => nightOf(file).match(/\d+/g)?.join());
  return first !== undefined && second !== undefined && first !== second;
}

/**
 * Gives the files of annotations for each recording among the files of one folder. A file belongs to the only
 * recording of its name. Where none has its name, it belongs to the only one that starts in the same second.
 */
export function pairHypnograms<File extends EdfFile>(files: readonly File[]): Map<File, File[]> {
  const recordings = files.filter(({ hasSignals }) => hasSignals);
  const byNight = groupBy(recordings, nightOf);
  const byStart = groupBy(recordings, ({ started }) => started);
  const pairs = new Map(recordings.map((recording): [File, File[]] => [recording, []]));
  for (const file of files.filter(({ hasSignals }) => !hasSignals)) {
    const named = byNight.get(nightOf(file));
    const simultaneous = file.started === NO_START ? undefined : byStart.get(file.started);
    const [recording, other] = named ?? simultaneous ?? [];
    if (recording && !other && !numbersDiffer(file, recording)) pairs.get(recording)?.push(file);
  }
  return pairs;
}
