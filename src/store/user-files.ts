// Files and folders that the user names for a command's results. Reserving one makes every check and changes nothing,
// so a command reserves before it starts its work.

import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { DataError, UsageError } from '../errors.js';
import { filesBelow } from '../formats/folder.js';
import { counted, some } from '../wording.js';
import { Draft } from './files/draft.js';
import { isInside, isWritable, makeFolder, nearestExisting, realPathOf, sizeAt } from './files/paths.js';
import { clearDrafts, UserDraft } from './files/user-draft.js';
import { MANIFEST, SAMPLES } from './records.js';
import { Ledger } from './state/ledger.js';
import { STATE_FOLDER, Workspace } from './state/workspace.js';

/** No file of ours that carries its own checksum is larger. */
const MAX_CHECKED_BYTES = 16e6;

interface Reservation {
  /** The option that named the path, such as `--save-pipeline`. */
  flag: string;
  /** What the call reads: inputs, models, label files and so on. Words that are not paths are ignored. */
  reads: Iterable<string | undefined>;
}

export interface FileReservation extends Reservation {
  /** For a file that carries a checksum of itself, and so needs no ledger: tells that it is as we wrote it. */
  isOurs?(text: string): boolean;
  /** The text to be written, where it is known already. Only a file that holds it is replaced, whoever wrote it. */
  sameAs?: string;
  /** Replaces any file that the call does not read. Leave it out if the command has no --overwrite. */
  overwrite?: boolean;
}

export interface FolderReservation extends Reservation {
  /** The extension of the files to be written, such as `.npy`, or each that they may have. */
  extension: string | readonly string[];
  /** Their names without the extension, or a folder that may come first. Read only if the folder has such files. */
  names: Iterable<string>;
  /** Where the results come from. `noteOf` gives it back. */
  note?: object;
  /** Keeps the results of earlier runs, to add to them. */
  continues?: boolean;
}

function isSameFile(a: string, b: string): boolean {
  if (!existsSync(a) || !existsSync(b)) return false;
  const first = statSync(a, { bigint: true });
  const second = statSync(b, { bigint: true });
  return first.dev === second.dev && first.ino === second.ino;
}

/** The dataset to which a path belongs: as a record, as working state, or by lying among its tensors. */
function datasetOwning(path: string): string | undefined {
  for (let folder = dirname(path); folder !== dirname(folder); folder = dirname(folder)) {
    const workspace = new Workspace(folder);
    if (!workspace.isStarted) continue;
    const [first = ''] = relative(folder, path).split(sep);
    const isRecord = [STATE_FOLDER, MANIFEST, SAMPLES].includes(first) || workspace.hasMarked(first);
    if (isRecord || existsSync(workspace.stateOf(first))) return folder;
  }
  return undefined;
}

/** Refuses a place that cannot be written or is part of a dataset. Returns the path with links followed. */
function checkPlace(path: string, flag: string): string {
  const real = realPathOf(path);
  const dataset = datasetOwning(real) ?? datasetOwning(resolve(path));
  if (dataset)
    throw new UsageError(`${flag} ${path} lies in the tensor folder or the records of ${dataset}. Choose another.`);
  const existing = nearestExisting(real);
  if (existing !== real && !statSync(existing).isDirectory())
    throw new UsageError(`${flag} ${path} cannot be made: ${existing} is a file.`);
  if (!isWritable(existing)) throw new UsageError(`${flag} ${path} cannot be written: ${existing} is read-only.`);
  return real;
}

export interface ReservedFile {
  write(content: string | Uint8Array): void;
  /** Starts the file, to write it piece by piece. Call `commit` at the end, and `discard` in a `finally`. */
  open(): PendingFile;
}

export interface PendingFile {
  write(content: string | Uint8Array): void;
  commit(): void;
  discard(): void;
}

const reserved = (open: () => PendingFile): ReservedFile => ({
  open,
  write(content) {
    const file = open();
    try {
      file.write(content);
      file.commit();
    } finally {
      file.discard();
    }
  },
});

export function reserveFile(path: string, { flag, reads, isOurs, sameAs, overwrite }: FileReservation): ReservedFile {
  const stats = existsSync(path) ? statSync(path) : undefined;
  if (stats?.isDirectory()) throw new UsageError(`${flag} ${path} is a folder; a file is needed.`);
  // A pipe or a terminal, such as /dev/stdout, holds nothing to lose.
  if (stats && !stats.isFile()) return reserved(() => new Draft(path, path));
  const real = checkPlace(path, flag);
  const name = basename(real);
  const ledger = isOurs || sameAs !== undefined ? undefined : new Ledger(real);
  const isSame = () =>
    sameAs !== undefined && sizeAt(real) === Buffer.byteLength(sameAs) && readFileSync(real, 'utf8') === sameAs;
  for (const input of stats && !isSame() ? reads : []) {
    if (input !== undefined && isSameFile(input, real))
      throw new UsageError(`${flag} ${path} would replace ${input}, which this command reads. Choose another file.`);
  }
  function checkReplaceable(): void {
    const size = sizeAt(real);
    if (!size || overwrite || isSame()) return;
    if (isOurs ? size < MAX_CHECKED_BYTES && isOurs(readFileSync(real, 'utf8')) : ledger?.read()(name, real)) return;
    const fault =
      sameAs === undefined
        ? 'exists, and is not a file that this command wrote, or has been edited since'
        : 'exists and says something else';
    throw new UsageError([
      `${flag} ${path} ${fault}.`,
      `Choose another, or ${overwrite === undefined ? 'delete it first' : 'give --overwrite'}.`,
    ]);
  }
  checkReplaceable();
  return reserved(() => {
    clearDrafts(dirname(real), name);
    const draft = new UserDraft(dirname(real), name, real);
    return {
      write: (content) => draft.write(content),
      discard: () => draft.discard(),
      commit() {
        draft.commit(() => {
          // The user may have saved something under this name while the command ran.
          checkReplaceable();
          ledger?.add(name, draft.temporary);
        });
        ledger?.keepLast();
      },
    };
  });
}

export interface ReservedFolder {
  /** Writes a file, by its path below the folder. The first call removes the results of earlier runs. */
  write(file: string, content: string | Uint8Array): void;
  /** The files that have been written, and those of earlier runs that stay. */
  files: ReadonlySet<string>;
  /** Names any files of other origin that could be mistaken for results. */
  warnings: string[];
}

export function reserveFolder(
  path: string,
  { flag, reads, extension, names, note, continues }: FolderReservation,
): ReservedFolder {
  const folder = checkPlace(path, flag);
  if (existsSync(folder) && !statSync(folder).isDirectory())
    throw new UsageError(`${flag} ${path} is a file; a folder is needed.`);
  const ledger = new Ledger(folder);
  const isListed = ledger.read();
  const extensions = [extension].flat();
  const isResult = (file: string) => extensions.some((each) => file.endsWith(each));
  const present = existsSync(folder) ? [...filesBelow(folder)].filter(isResult) : [];
  const earlier = new Set(present.filter((file) => isListed(file, join(folder, file))));
  const foreign = present.filter((file) => !earlier.has(file));

  const replaced = [...earlier].map((file) => join(folder, file));
  for (const input of replaced.length > 0 ? reads : []) {
    const real = input !== undefined && existsSync(input) && realPathOf(input);
    if (real && isInside(folder, real) && replaced.some((file) => isInside(real, file)))
      throw new UsageError(`${flag} ${path} would replace ${input}, which this command reads. Choose another folder.`);
  }
  const holds = (files: string[]) =>
    `${flag} ${path} holds ${counted(files.length, 'file')} that tensorprep has no record of writing (${some(files)})`;
  const refuse = (files: string[]) =>
    new UsageError([
      `${holds(files)}, under names that the results need.`,
      'Move them away, or choose another folder.',
    ]);
  const needed = new Set(foreign.length > 0 ? [...names].flatMap((name) => extensions.map((each) => name + each)) : []);
  const inTheWay = foreign.filter((file) => needed.has(file) || needed.has(file.slice(file.indexOf('/') + 1)));
  if (inTheWay.length > 0) throw refuse(inTheWay);

  const written = new Set(continues ? earlier : []);
  let cleared = false;
  return {
    files: written,
    warnings: foreign.length > 0 ? [`${holds(foreign)}; they are left alone.`] : [],
    write(file, content) {
      const place = join(folder, file);
      if (!isInside(folder, place)) throw new DataError(`the sample name ${file} leads out of ${path}.`);
      if (!cleared) {
        for (const old of continues ? [] : replaced) rmSync(old, { force: true });
        makeFolder(folder);
        clearDrafts(folder, '');
        if (!continues) ledger.start(note);
        cleared = true;
      }
      if (!written.has(file) && existsSync(place)) throw refuse([file]);
      written.add(file);
      makeFolder(dirname(place));
      const draft = new UserDraft(folder, '', place);
      try {
        draft.write(content).commit(() => ledger.add(file, draft.temporary));
      } finally {
        draft.discard();
      }
    },
  };
}

/** The note with which the results in a folder were saved. */
export const noteOf = (folder: string): object | undefined => new Ledger(realPathOf(folder)).note;
