import { createHash } from 'node:crypto';
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { acquireLock } from './lock.js';

/** No file or folder is writable by others, whatever the umask: ais_bench refuses those that are. */
export const [FILE_MODE, FOLDER_MODE] = [0o644, 0o755];
export const STATE_FOLDER = '.tensorprep';

export const makeFolder = (path: string): void => void mkdirSync(path, { recursive: true, mode: FOLDER_MODE });

/** A file name that stands for any text. */
export const keyOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 24);

export interface Shard {
  index: number;
  count: number;
}

/** What an output's files are made with. Written before the first of them. */
export interface Claim {
  fingerprint: string;
  pipeline: string;
  target: string;
}

/** The places in a dataset's folder, as one shard sees them. A plain run is shard 0 of 1. */
export class Workspace {
  readonly #shardName: string;
  readonly #state: string;
  /** This shard's unfinished files. */
  readonly scratch: string;

  constructor(
    readonly folder: string,
    readonly shard: Shard = { index: 0, count: 1 },
  ) {
    this.#shardName = `shard-${shard.index}-of-${shard.count}`;
    this.#state = resolve(folder, STATE_FOLDER);
    this.scratch = join(this.#state, `${this.#shardName}.tmp`);
  }

  get isStarted(): boolean {
    return existsSync(this.#state);
  }

  tensorsOf(output: string): string {
    return join(this.folder, output);
  }

  stateOf(output: string): string {
    return join(this.#state, 'outputs', output);
  }

  /** Where a stacked output's units wait to be joined. */
  partsOf(output: string): string {
    return join(this.stateOf(output), 'parts');
  }

  spoolOf(source: string): string {
    return join(this.scratch, `spool-${keyOf(source)}`);
  }

  journalOf(output: string): string {
    return join(this.stateOf(output), `${this.#shardName}.journal`);
  }

  doneRecordOf(subset: string): string {
    return join(this.#state, `${this.#shardName}.${subset}.done`);
  }

  receiptOf(subset: string): string {
    return join(this.#state, `${subset}.published`);
  }

  /** Into how many shards the subset was last split. */
  latestShardCount(subset: string): number | undefined {
    const records = (this.isStarted ? readdirSync(this.#state) : []).filter((name) => name.endsWith(`.${subset}.done`));
    const timeOf = (name: string) => statSync(join(this.#state, name)).mtimeMs;
    const [latest] = records.sort((a, b) => timeOf(b) - timeOf(a));
    return latest === undefined ? undefined : Number(/-of-(\d+)\./.exec(latest)![1]);
  }

  claims(): Map<string, Claim> {
    const claimOf = (output: string) => join(this.stateOf(output), 'claim.json');
    const outputs = existsSync(this.stateOf('')) ? readdirSync(this.stateOf('')) : [];
    return new Map(
      outputs
        .filter((output) => existsSync(claimOf(output)))
        .map((output) => [output, JSON.parse(readFileSync(claimOf(output), 'utf8'))]),
    );
  }

  claim(output: string, claim: Claim): void {
    makeFolder(this.stateOf(output));
    makeFolder(this.tensorsOf(output));
    this.writeWhole(join(this.stateOf(output), 'claim.json'), JSON.stringify(claim));
  }

  /** Notes that a file beside the manifest is about to be ours, in case the run dies before the manifest says so. */
  mark(file: string): void {
    writeFileSync(join(this.#state, `${file}.ours`), '');
  }

  hasMarked(file: string): boolean {
    return existsSync(join(this.#state, `${file}.ours`));
  }

  /** Runs `work` while no other process does for this shard, with an empty scratch folder. */
  async exclusively<T>(work: () => Promise<T>): Promise<T> {
    makeFolder(this.#state);
    const release = acquireLock(join(this.#state, `${this.#shardName}.lock`), this.folder);
    const clear = () => rmSync(this.scratch, { recursive: true, force: true });
    try {
      clear();
      makeFolder(this.scratch);
      return await work();
    } finally {
      clear();
      release();
    }
  }

  /** Starts a file that appears at `path`, whole, when it is committed. */
  draft(path: string): Draft {
    return new Draft(join(this.scratch, `draft-${drafts++}`), path);
  }

  writeWhole(path: string, text: string): void {
    const draft = this.draft(path);
    draft.write(text);
    draft.commit();
  }
}

let drafts = 0;

export class Draft {
  #pending = '';

  constructor(
    private readonly temporary: string,
    private readonly path: string,
  ) {
    closeSync(openSync(temporary, 'w', FILE_MODE));
  }

  write(text: string): void {
    this.#pending += text;
    if (this.#pending.length > 1 << 18) this.flush();
  }

  writeBytes(bytes: Uint8Array): void {
    writeFileSync(this.temporary, bytes, { flag: 'a' });
  }

  flush(): void {
    writeFileSync(this.temporary, this.#pending, { flag: 'a' });
    this.#pending = '';
  }

  commit(): void {
    this.flush();
    renameSync(this.temporary, this.path);
  }
}
