// V8 frees a buffer only when it collects, and collects its whole heap for every few tens of megabytes that wait. With tensors
// of megabytes that took a fifth of the CPU time, so they are freed by hand.
import threads, { MessageChannel } from 'node:worker_threads';

/** A smaller buffer is left to the collector. It may be the one that Node's small buffers share. */
const LARGE_BYTES = 2 * Buffer.poolSize;

/** What is handed to a closed port is dropped. */
const { port1: nowhere } = new MessageChannel();
nowhere.close();

/** A native library's memory cannot be handed over. From version 21 Node says so, and throws where that is tried. */
const isPinned: (buffer: object) => boolean = Reflect.get(threads, 'isMarkedAsUntransferable') ?? (() => false);

/** Whether these values are large, and have their buffer to themselves but for a header. */
export const ownsLargeBuffer = ({ byteLength, buffer }: ArrayBufferView): boolean =>
  byteLength >= LARGE_BYTES && buffer.byteLength - byteLength < 1024 && !isPinned(buffer);

/** The large buffers that these values lie in, each once. Whatever else lies in them shares their fate. */
export function largeBuffersOf(tensors: Iterable<{ data: ArrayBufferView }>): ArrayBuffer[] {
  const buffers = new Set<ArrayBuffer>();
  for (const { data } of tensors)
    if (data.buffer.byteLength >= LARGE_BYTES && !isPinned(data.buffer)) buffers.add(data.buffer as ArrayBuffer);
  return [...buffers];
}

export function releaseBuffers(buffers: ArrayBuffer[]): void {
  if (buffers.length > 0) nowhere.postMessage(null, buffers);
}

/** Frees the large ones among these values, which are empty from then on. */
export function release(tensors: readonly { data: ArrayBufferView }[]): void {
  const owners = tensors.filter(({ data }) => ownsLargeBuffer(data));
  if (owners.length > 0) releaseBuffers(largeBuffersOf(owners));
}
