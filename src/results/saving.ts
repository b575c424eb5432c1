// --save-results and --save-predictions. Both are checked before the first sample is run.
import { statSync } from 'node:fs';
import { extname } from 'node:path';
import { UsageError } from '../errors.js';
import { stemOf } from '../formats/file-name.js';
import { npyHeader } from '../formats/npy.js';
import { type PendingFile, reserveFile, reserveFolder } from '../store/user-files.js';
import { tasks } from '../tasks/index.js';
import type { RawOutputs } from '../tasks/outputs.js';
import type { PredictionSink, Task } from '../tasks/task.js';
import { bytesOf } from '../tensor/dtype.js';

export interface Destination {
  /** What the call reads, which must not be replaced. */
  reads: readonly (string | undefined)[];
  names(): Iterable<string>;
}

/** What a results folder remembers, so that `score` needs no --dataset. */
export interface ResultsNote {
  dataset: string;
  subset: string;
  output: string;
  model: string;
}

/** A runner's bare results are kept as they are. */
export const RESULT_EXTENSIONS = ['.npy', '.bin'];

/** An output's name as that of a folder. */
export const folderNameOf = (output: string): string => output.replace(/[^\w-]/g, '_');

/** Writes `<name>.npy`, without the batch axis. Where the model has several outputs, each has its own folder. */
export function resultsWriter(path: string, { reads, names }: Destination, note?: ResultsNote) {
  const folder = reserveFolder(path, {
    flag: '--save-results',
    reads,
    extension: RESULT_EXTENSIONS,
    names: names(),
    note,
  });
  return {
    warnings: folder.warnings,
    write(sample: string, outputs: RawOutputs): void {
      for (const [name, { dtype, shape, data }] of outputs) {
        const file = `${outputs.size > 1 ? `${folderNameOf(name)}/` : ''}${sample}.npy`;
        folder.write(file, Buffer.concat([npyHeader(dtype, shape), bytesOf(data)]));
      }
    },
  };
}

export class PredictionsWriter {
  readonly warnings: string[] = [];
  #draft?: PendingFile;

  constructor(
    private readonly path: string,
    private readonly destination: Destination,
  ) {
    // The task is not known yet, so what is there is checked as what it is.
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) this.#reserveFile();
    else for (const { saves } of tasks) if (saves !== 'file') this.#reserveFolder(saves.folderOf);
  }

  #reserveFile() {
    return reserveFile(this.path, { flag: '--save-predictions', reads: this.destination.reads });
  }

  #reserveFolder(extension: string) {
    const { reads, names } = this.destination;
    function* stems() {
      for (const name of names()) yield stemOf(name);
    }
    return reserveFolder(this.path, { flag: '--save-predictions', reads, extension, names: stems() });
  }

  readonly open = (form: Task['saves']): PredictionSink => {
    if (form !== 'file' && /^\.(csv|json|png)$/i.test(extname(this.path)))
      throw new UsageError(
        `--save-predictions ${this.path}: these predictions are saved as a folder of ${form.folderOf} files. Name a folder.`,
      );
    const folder = form === 'file' ? undefined : this.#reserveFolder(form.folderOf);
    this.#draft = folder ? undefined : this.#reserveFile().open();
    this.warnings.push(...(folder?.warnings ?? []));
    return { write: (text) => this.#draft?.write(text), add: (name, bytes) => folder?.write(name, bytes) };
  };

  commit(): void {
    this.#draft?.commit();
  }

  /** After `commit` it does nothing. */
  discard(): void {
    this.#draft?.discard();
  }
}
