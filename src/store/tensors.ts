// The one reader of a prepared dataset.

import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { DataError, suggest, UsageError } from '../errors.js';
import type { Truth } from '../labels/truth.js';
import { targetNamed } from '../targets/index.js';
import { mapLineOf, type NamedOutput, type Target } from '../targets/target.js';
import type { Tensor } from '../tensor/tensor.js';
import { isWritable, sizeAt } from './files/paths.js';
import {
  type FileRecord,
  type Manifest,
  type OutputRecord,
  readSamples,
  requireManifest,
  SAMPLES,
  type SampleRecord,
  type SubsetRecord,
  subsetOf,
} from './records.js';
import { companionsOf, draftCompanion } from './state/companions.js';
import { Workspace } from './state/workspace.js';
import { readStored, type StoredTensor } from './stored-tensor.js';
import { watchDataset } from './watch.js';

const AHEAD_BYTES = 1 << 25;
const AHEAD_FILES = 128;
/** A read that takes longer than this has waited for a disk or a network. So many reads show whether most do. */
const CACHED_READ = { milliseconds: 0.3, perMegabyte: 1, tries: 16 };
/** While reads are quick, one in so many is made at once, to see whether they still are. */
const READ_EVERY = 64;

/** What a model should say about a sample, if the dataset knows. */
export const truthOf = ({ label, truth }: Pick<SampleRecord, 'label' | 'truth'>): Truth | undefined =>
  truth ?? (label === undefined ? undefined : { kind: 'class', label });

/** What the stages noted about a sample on its way to one output, such as its `width` or `toSource`. */
export const factsOf = (sample: SampleRecord, output: string): Record<string, unknown> =>
  sample.outputs[output]?.facts ?? sample;

export interface StreamedSample<Sample> {
  sample: Sample;
  /** In the order of the outputs. One that is still stored is quick to read, and `checkUnchanged` must follow that. */
  tensors: (Tensor | StoredTensor)[];
}

/** What a model is run on: a dataset, or tensors that are made as they are needed. */
export interface SampleTensors {
  /** Absent where the tensors are not stored. */
  readonly folder?: string;
  readonly subset: string;
  readonly record: Pick<SubsetRecord, 'samples' | 'outputs' | 'inputs'>;
  samples(): Iterable<SampleRecord>;
  specOf(output: string): OutputRecord;
  /** Where the output's own shape leaves it open. */
  shapeOf(sample: SampleRecord, output: string): readonly number[] | undefined;
  stream<Sample extends SampleRecord>(
    samples: Iterable<Sample>,
    outputs: readonly string[],
  ): AsyncGenerator<StreamedSample<Sample>>;
  checkUnchanged?(): void;
}

/** One subset of a prepared dataset. It holds no open file and no list of samples. */
export class Tensors implements SampleTensors {
  readonly manifest: Manifest;
  readonly subset: string;
  /** The subset's count of samples, outputs, classes, inputs and failures. */
  readonly record: SubsetRecord;
  readonly #target: Target;
  /** Throws if a run has changed the dataset since it was opened. */
  readonly checkUnchanged: () => void;

  constructor(
    readonly folder: string,
    subset?: string,
  ) {
    this.checkUnchanged = watchDataset(folder);
    this.manifest = requireManifest(folder);
    [this.subset, this.record] = subsetOf(this.manifest, subset);
    this.#target = targetNamed(this.manifest.target);
  }

  /** The type, shape and recipe of an output that the subset holds. */
  specOf(output: string): OutputRecord {
    const { outputs } = this.record;
    const spec = outputs.includes(output) && this.manifest.outputs[output];
    if (spec) return spec;
    throw new UsageError(`the subset "${this.subset}" has no output "${output}". ${suggest(output, outputs)}`);
  }

  /** The first `limit` samples, in the order of the map. They are read as they are asked for. */
  *samples(limit = Number.POSITIVE_INFINITY): Generator<SampleRecord> {
    let count = 0;
    try {
      for (const sample of readSamples(this.folder)) {
        if (sample.subset !== this.subset) continue;
        yield sample;
        if (++count >= limit) return;
      }
    } finally {
      this.checkUnchanged();
    }
    if (count === this.record.samples) return;
    throw new DataError([
      `${join(this.folder, SAMPLES)} lists ${count} samples of "${this.subset}", and the manifest says ${this.record.samples}.`,
      'Repeat the run command, which writes it again.',
    ]);
  }

  /** Where one output of a sample is stored, with its size and checksum. */
  fileOf(sample: SampleRecord, output: string): FileRecord {
    const file = sample.outputs[output];
    if (!file) throw new DataError(`${sample.name} has no output "${output}". Repeat the run command.`);
    return file;
  }

  shapeOf(sample: SampleRecord, output: string): readonly number[] | undefined {
    return this.fileOf(sample, output).shape;
  }

  /**
   * One sample's tensor, without a batch axis, whichever target wrote it. `stored` are the sample's own bytes, where
   * the caller has read them already.
   */
  read(sample: SampleRecord, output: string, stored?: Uint8Array): Tensor {
    try {
      return readStored(this.#locate(sample, output), stored);
    } finally {
      this.checkUnchanged();
    }
  }

  #locate(sample: SampleRecord, output: string): StoredTensor {
    const { dtype, axes, shape: planned } = this.specOf(output);
    const { file, offset, bytes, shape = planned.filter((length) => length !== null) } = this.fileOf(sample, output);
    return { dtype, shape, axes, path: join(this.folder, output, file), offset, bytes, target: this.#target.name };
  }

  /** The sample's line in the subset's map. */
  mapLineOf({ name, label, outputs }: SampleRecord): string {
    const file = Object.values(outputs)[0]?.file ?? name;
    return mapLineOf(this.#target, { name, file }, this.record.namesOnly ? undefined : label);
  }

  /** Whether the target's consumer expects a model's answers beside the tensors. */
  get takesAnswers(): boolean {
    return this.#target.answers !== undefined;
  }

  /** Whether the dataset holds a copy of this model, and can be written to. Another model's answers would not match it. */
  takesAnswersOf(model: string): boolean {
    const { modelFile } = this.#target;
    if (!modelFile || !isWritable(this.folder)) return false;
    const copies = this.record.outputs.map((output) => join(this.folder, output, modelFile));
    return copies.some((copy) => sizeAt(copy) === sizeAt(model) && readFileSync(copy).equals(readFileSync(model)));
  }

  /** Runs `work`, which may store a model's answer to each sample, while no run can change the dataset. */
  answering<T>(work: (answer: (sample: SampleRecord, output: string, results: NamedOutput[]) => void) => Promise<T>) {
    const workspace = new Workspace(this.folder);
    const ours = companionsOf(workspace);
    return workspace.exclusively(() =>
      work((sample, output, results) => {
        for (const { path, content } of this.#target.answers?.(this.fileOf(sample, output).file, results) ?? [])
          draftCompanion(workspace, this.subset, posix.join(output, path), ours).write(content).commit();
      }),
    );
  }

  /**
   * Each sample with its tensors. Files that the system has cached are left for the thread that needs them, which costs
   * far less than reading them ahead.
   */
  async *stream<Sample extends SampleRecord>(
    samples: Iterable<Sample>,
    outputs: readonly string[],
  ): AsyncGenerator<StreamedSample<Sample>> {
    const start = (sample: Sample) => {
      const files = outputs.map((output) => ({ output, ...this.fileOf(sample, output) }));
      // The system reads a stack ahead by itself. A file that fails here is read again in its turn, for the error.
      const reads = files.map(({ output, file, offset }) =>
        offset === undefined ? readFile(join(this.folder, output, file)).catch(() => undefined) : undefined,
      );
      return { sample, bytes: files.reduce((sum, { bytes }) => sum + bytes, 0), contents: Promise.all(reads) };
    };
    const finish = async ({ sample, contents }: ReturnType<typeof start>) => {
      const read = await contents;
      return { sample, tensors: outputs.map((output, i) => this.read(sample, output, read[i])) };
    };
    const waiting: ReturnType<typeof start>[] = [];
    let slowLead = 0;
    let position = 0;
    for (const sample of samples) {
      if (slowLead === 0 && position++ % READ_EVERY > 0) {
        yield { sample, tensors: outputs.map((output) => this.#locate(sample, output)) };
        continue;
      }
      if (slowLead < CACHED_READ.tries) {
        const started = performance.now();
        const tensors = outputs.map((output) => this.read(sample, output));
        const megabytes = tensors.reduce((sum, { data }) => sum + data.byteLength, 0) / 1e6;
        const isSlow = performance.now() - started > CACHED_READ.milliseconds + megabytes * CACHED_READ.perMegabyte;
        slowLead = Math.max(slowLead + (isSlow ? 1 : -1), 0);
        yield { sample, tensors };
        continue;
      }
      const next = start(sample);
      waiting.push(next);
      if (waiting.length < AHEAD_FILES && waiting.length * next.bytes < AHEAD_BYTES) continue;
      for (const first of waiting.splice(0, 1)) yield await finish(first);
    }
    for (const next of waiting) yield await finish(next);
  }
}

/** Opens a subset of a prepared dataset: by default `val`, or its only one. */
export const openTensors = (folder: string, subset?: string): Tensors => new Tensors(folder, subset);
