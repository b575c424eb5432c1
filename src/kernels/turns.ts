// A thread has one kernel memory. Work that keeps anything there across an `await` must take its turn, or an overlapping
// call to the library would overwrite it.
import { AsyncLocalStorage } from 'node:async_hooks';
import { releaseAll, releaseTo, watermark } from './memory.js';

interface Queue {
  last: Promise<unknown>;
  /** Frees what earlier turns of this queue left behind. */
  clear(): void;
  /** Where to wait once this queue has closed. */
  successor?: Queue;
}

const outermost: Queue = { last: Promise.resolve(), clear: releaseAll };
const lent = new AsyncLocalStorage<Queue>();

/** Runs `work` when no other turn is running. What it reserves lasts until it ends. Turns must not nest, except by `lendTurn`. */
export function inTurn<T>(work: () => T | Promise<T>): Promise<T> {
  let queue = lent.getStore() ?? outermost;
  while (queue.successor) queue = queue.successor;
  const { clear } = queue;
  const result = queue.last.then(() => {
    clear();
    return work();
  });
  queue.last = result.catch(() => {});
  return result;
}

/**
 * Runs a user's code in the middle of a turn. That code may call the library and wait for it, so the turns that it starts
 * run at once, above the memory that is in use.
 */
export async function lendTurn<T>(work: () => T | Promise<T>): Promise<T> {
  const outer = lent.getStore() ?? outermost;
  const mark = watermark();
  const queue: Queue = { last: Promise.resolve(), clear: () => releaseTo(mark) };
  try {
    return await lent.run(queue, work);
  } finally {
    queue.successor = outer;
    await queue.last;
  }
}
