import { join } from 'node:path';
import { threadId } from 'node:worker_threads';
import { crc32 } from '@node-rs/crc32';
import type { WrittenLabel } from '../../formats/written-labels.js';
import type { Plan } from '../../pipeline/plan/plan.js';
import { Notes, type Remarks } from '../../stages/notes.js';
import { isPackSink } from '../../targets/sink.js';
import { isKnown, type Tensor } from '../../tensor/tensor.js';
import type { RunId } from '../change/change.js';
import { makeFolder } from '../files/paths.js';
import { type Consumer, type JobOutput, outputsOf } from '../job.js';
import { JournalWriter, type UnitRecord } from '../state/journal.js';
import { SampleList } from '../state/sample-list.js';
import { type Shard, Workspace } from '../state/workspace.js';
import { factsText } from './sample-records.js';
import { StagedFileWriter, StagedPackWriter, type StagedWriter } from './staged-writers.js';

/** All that a worker thread needs in order to write. */
export interface WriterSetup {
  plan: Plan;
  consumer: Consumer;
  folder: string;
  shard: Shard;
  subset: string;
  run: RunId;
}

/** A unit of work that is written. Its files appear together, when it is committed. */
export interface Unit {
  /** Returns the count of its samples. */
  commit(): number;
  discard(): void;
}

/** Writes one output for one thread, a unit of work at a time. */
export class UnitWriter {
  readonly #staged: StagedWriter;
  readonly #journal: JournalWriter;
  readonly #isOneShape: boolean;
  #source = '';
  #samples = new SampleList();
  #facts: string[] = [];
  #tally = new Notes();

  constructor(
    readonly output: JobOutput,
    workspace: Workspace,
    setup: WriterSetup,
  ) {
    const { name, sink, spec } = output;
    // Each thread has a folder of its own, because creating a file locks its folder.
    const drafts = join(workspace.scratch, `thread-${threadId}`);
    makeFolder(drafts);
    this.#staged = isPackSink(sink)
      ? new StagedPackWriter(sink, workspace.partsOf(name), setup)
      : new StagedFileWriter(sink, workspace.tensorsOf(name), `${drafts}/${name}.`);
    this.#journal = new JournalWriter(workspace.journalOf(name), setup.run.time);
    this.#isOneShape = isKnown(spec.shape);
  }

  begin(source: string, position?: number): void {
    this.#source = source;
    this.#samples = new SampleList(this.#staged.begin(source, position));
    this.#facts = [];
    this.#tally = new Notes();
  }

  /** `suffix` follows the source's name in the sample's. */
  add(suffix: string, tensor: Tensor, notes: Notes, label: WrittenLabel | undefined): void {
    const pieces = this.output.sink.encode(tensor);
    this.#staged.add(suffix, pieces);
    let bytes = 0;
    let checksum = 0;
    for (const piece of pieces) {
      bytes += piece.length;
      checksum = crc32(piece, checksum);
    }
    this.#samples.add(suffix, bytes, checksum, { label, shape: this.#isOneShape ? undefined : tensor.shape });
    this.#facts.push(factsText(notes.facts));
    this.#tally.add(notes);
  }

  /** `notes` are what the stages noted of the unit as a whole. The next unit may begin before this one is committed. */
  end({ stamp, unit, units }: Pick<UnitRecord, 'stamp' | 'unit' | 'units'>, notes: Remarks): Unit {
    const { counts, warnings } = this.#tally.add(notes);
    const { part, at, bytes, publish, discard } = this.#staged.end();
    const record = { source: this.#source, stamp, unit, units, counts, warnings, part, at, bytes };
    const samples = this.#samples;
    const facts = this.#facts;
    const commit = () => {
      this.#journal.append(record, samples, facts);
      publish?.();
      return samples.count;
    };
    return { commit, discard: () => discard?.() };
  }

  /** Drops a unit that has not ended. */
  discard(): void {
    this.#staged.discard();
  }

  close(): void {
    this.#staged.close?.();
    this.#journal.close();
  }
}

export function unitWritersFor(setup: WriterSetup): UnitWriter[] {
  const workspace = new Workspace(setup.folder, setup.shard);
  return outputsOf(setup.plan, setup.consumer).map((output) => new UnitWriter(output, workspace, setup));
}
