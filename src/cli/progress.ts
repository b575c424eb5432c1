import type { SingleBar as Bar } from 'cli-progress';
import type { Progress } from '../progress.js';
import { counted, grouped } from '../wording.js';

/** In a log, a line this often is enough. */
const LOG_INTERVAL_MS = 10_000;

const MOST_STEPS = 20_000;

export interface ProgressBar {
  /** A new phase starts the bar and its clock afresh. */
  update(progress: Progress): void;
  stop(): void;
}

/** A bar with rate and time left on a terminal; elsewhere a line now and then, and none for a short job. */
export async function progressBar(): Promise<ProgressBar> {
  const { SingleBar } = (await import('cli-progress')).default;
  let bar: Bar | undefined;
  let current: string | undefined;
  let started = performance.now();
  let lastDone = 0;
  const stop = () => {
    bar?.stop();
    bar = undefined;
  };
  return {
    update({ phase, done, total, written }) {
      const samples = phase === 'convert' ? written : done;
      if (phase !== current) {
        stop();
        current = phase;
        started = performance.now();
      }
      // A million small samples would otherwise spend a second here.
      if (Math.abs(done - lastDone) < total / MOST_STEPS) return;
      lastDone = done;
      const elapsed = Math.max(performance.now() - started, 1);
      if (!process.stderr.isTTY && elapsed < LOG_INTERVAL_MS) return;
      const seconds = Math.round(((elapsed / Math.max(done, 1e-3)) * (total - done)) / 1000);
      const left = seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
      const rate = (samples * 1000) / elapsed;
      const payload = {
        samples: counted(samples, 'sample'),
        rate: rate < 10 ? rate.toFixed(1) : grouped(Math.round(rate)),
        left,
      };
      if (bar) return bar.update(done, payload);
      bar = new SingleBar({
        format: `${phase} {bar} {percentage}% | {samples} | {rate}/s | {left} left`,
        stream: process.stderr,
        barsize: 30,
        clearOnComplete: true,
        linewrap: true,
        noTTYOutput: true,
        notTTYSchedule: LOG_INTERVAL_MS,
      });
      bar.start(total, done, payload);
    },
    stop,
  };
}
