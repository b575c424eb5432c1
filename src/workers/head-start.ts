// Whether a run is likely to need workers, judged before anything else is loaded.
import { existsSync, opendirSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { startSpareConverters } from './new-worker.js';

/** Up to this much is converted on the calling thread. */
export const FEW_SOURCES = 8;
export const FEW_BYTES = 1e6;
/** More are started once it is known that there is work for them. */
const MOST_SPARES = 4;

function isLarge(input: string): boolean {
  try {
    const stats = statSync(input);
    if (!stats.isDirectory()) return stats.size > FEW_BYTES;
    const folder = opendirSync(input);
    try {
      for (let count = 0, entry = folder.readSync(); entry; entry = folder.readSync())
        if (++count > FEW_SOURCES || statSync(join(input, entry.name)).size > FEW_BYTES) return true;
      return false;
    } finally {
      folder.closeSync();
    }
  } catch {
    // The run says what is wrong with its input.
    return false;
  }
}

interface Outlook {
  input: string | readonly string[];
  output?: string;
  jobs?: number;
  limit?: number;
  dryRun?: boolean;
}

/** A run into a folder that exists often has nothing left to do. */
export function giveHeadStart({
  input,
  output,
  jobs = availableParallelism(),
  limit = Infinity,
  dryRun,
}: Outlook): void {
  if (dryRun || limit <= FEW_SOURCES || (output !== undefined && existsSync(output))) return;
  if ([input].flat().some(isLarge)) startSpareConverters(Math.min(jobs, MOST_SPARES));
}
