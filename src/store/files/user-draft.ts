// Drafts in the user's own folders, where there is no scratch folder for the next run to empty.
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { DataError } from '../../errors.js';
import { isRunning, processSpace } from '../state/lock.js';
import { keyOf, namesIn, STATE_FOLDER } from '../state/workspace.js';
import { Draft } from './draft.js';
import { makeFolder, sizeAt } from './paths.js';

const PREFIX = `${STATE_FOLDER}-draft-`;
const NAME = /^\.tensorprep-draft-([\da-f]{24})-([\da-f]{24})-(\d+)-[\da-f-]{36}$/;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const unfinished = new Set<UserDraft>();
let isListening = false;
let pendingStop: NodeJS.Immediate | undefined;
let machine: string | undefined;

function thisMachine(): string {
  machine ??= keyOf(processSpace());
  return machine;
}

function discardAll(): void {
  for (const draft of unfinished) draft.discard();
}

/** Ends the process as the signal would have, unless the program handles that signal itself. */
function onSignal(signal: NodeJS.Signals): void {
  if (process.listenerCount(signal) > 1) return;
  discardAll();
  stopListening();
  process.kill(process.pid, signal);
}

function listen(): void {
  if (isListening) return;
  isListening = true;
  for (const signal of SIGNALS) process.prependListener(signal, onSignal);
  process.on('exit', discardAll);
  stopListeningWhenIdle();
}

/** A signal is delivered only between turns of the event loop, so the listeners outlast the last draft by a turn. */
function stopListeningWhenIdle(): void {
  clearImmediate(pendingStop);
  pendingStop = setImmediate(() => {
    pendingStop = setImmediate(stopListening);
  });
}

function stopListening(): void {
  if (unfinished.size > 0) return;
  isListening = false;
  for (const signal of SIGNALS) process.off(signal, onSignal);
  process.off('exit', discardAll);
}

/**
 * Removes what killed commands left in `folder`. Whether another machine's command is alive cannot be known, so only its
 * drafts for the same `subject` go, which it would notice.
 */
export function clearDrafts(folder: string, subject: string): void {
  for (const name of namesIn(folder)) {
    const [, about, where, pid] = NAME.exec(name) ?? [];
    const isDead = where === thisMachine() && !isRunning(Number(pid));
    if (isDead || about === keyOf(subject)) rmSync(join(folder, name), { force: true });
  }
}

/** A draft that is removed if the process is interrupted. `subject` is the name of the file or folder that it is for. */
export class UserDraft extends Draft {
  constructor(folder: string, subject: string, path: string) {
    listen();
    makeFolder(folder);
    super(join(folder, `${PREFIX}${keyOf(subject)}-${thisMachine()}-${process.pid}-${randomUUID()}`), path);
    unfinished.add(this);
  }

  /** `record` is called when the file is whole, just before it takes its name. */
  override commit(record?: () => void): void {
    try {
      this.flush();
      if (sizeAt(this.temporary) !== this.size)
        throw new DataError(`another command has begun to write ${this.path}. Give each command a path of its own.`);
      record?.();
      super.commit();
    } finally {
      this.discard();
    }
  }

  override discard(): void {
    super.discard();
    if (unfinished.delete(this)) stopListeningWhenIdle();
  }
}
