// A unit's samples, as its journal entry lists them. A unit may have a thousand, so they are kept as columns, because
// an object for each takes 9% more CPU time for `gpd`'s many small samples.
import type { WrittenLabel } from '../../formats/written-labels.js';
import { itemAt } from '../../lists.js';
import { checksumText, type FileRecord } from '../records.js';

export interface JournalSample extends FileRecord {
  /** What follows the source's name in the sample's: nothing, or an underscore and an index. */
  suffix: string;
  /** As the source itself gave it, if it did. */
  label?: WrittenLabel;
}

type Details = Pick<JournalSample, 'label' | 'shape'>;

/** What comes before and after a sample's suffix in the name of its own file. */
export type Naming = readonly [stem: string, extension: string];

interface Columns {
  /** Absent where the samples have no files of their own. */
  naming?: Naming;
  /** With spaces between them. */
  suffixes: string;
  /** Eight digits each. */
  checksums: string;
  bytes: number[];
  /** Absent where no sample has any. */
  details?: Details[];
}

export class SampleList {
  readonly #suffixes: string[] = [];
  readonly #checksums: number[] = [];
  readonly #bytes: number[] = [];
  #details?: Details[];

  constructor(private readonly naming?: Naming) {}

  get count(): number {
    return this.#bytes.length;
  }

  add(suffix: string, bytes: number, checksum: number, details: Details): void {
    if (details.label !== undefined || details.shape) this.#details ??= this.#bytes.map(() => ({}));
    this.#details?.push(details);
    this.#suffixes.push(suffix);
    this.#checksums.push(checksum);
    this.#bytes.push(bytes);
  }

  get text(): string {
    const columns: Columns = {
      naming: this.naming,
      suffixes: this.#suffixes.join(' '),
      checksums: this.#checksums.map(checksumText).join(''),
      bytes: this.#bytes,
      details: this.#details,
    };
    return JSON.stringify(columns);
  }
}

export function parseSamples(text: string): JournalSample[] {
  const list: Columns = JSON.parse(text);
  const { naming, checksums, details } = list;
  const suffixes = list.suffixes.split(' ');
  return list.bytes.map((bytes, i) => {
    const suffix = itemAt(suffixes, i);
    const file = naming ? naming[0] + suffix + naming[1] : '';
    const crc32 = checksums.slice(i * 8, i * 8 + 8);
    return { suffix, file, bytes, crc32, label: details?.[i]?.label, shape: details?.[i]?.shape };
  });
}
