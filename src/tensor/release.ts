// V8 frees a buffer only when it collects, and collects its whole heap for each 64 MB of them that waits. With tensors
// of megabytes that took a fifth of the CPU time, so they are freed by hand.
import { MessageChannel } from 'node:worker_threads';

/** A smaller buffer is left to the collector. */
const LARGE_BYTES = 1 << 17;

/** What is handed to a closed port is dropped. */
const { port1: nowhere } = new MessageChannel();
nowhere.close();

/** Whether these values are large, and have their buffer to themselves but for a header. */
export const ownsLargeBuffer = ({ byteLength, buffer }: ArrayBufferView): boolean =>
  byteLength >= LARGE_BYTES && buffer.byteLength - byteLength < 1024;

/** Frees the large ones among these values, which are empty from then on. */
export function release(tensors: Iterable<{ data: ArrayBufferView }>): void {
  for (const { data } of tensors) if (ownsLargeBuffer(data)) nowhere.postMessage(null, [data.buffer as ArrayBuffer]);
}
