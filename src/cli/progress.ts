import { grouped } from '../wording.js';

/** In a log, a line this often is enough. */
const LOG_INTERVAL_MS = 10_000;

export interface ProgressBar {
  /** `done` and `total` size the bar; the rate is of `samples`. */
  update(done: number, total: number, samples?: number): void;
  stop(): void;
}

/** A bar with rate and time left on a terminal; elsewhere a line now and then, and none for a short job. */
export async function progressBar(): Promise<ProgressBar> {
  const { SingleBar } = (await import('cli-progress')).default;
  const bar = new SingleBar({
    format: '{bar} {percentage}% | {samples} samples | {rate}/s | {left} left',
    ...{ stream: process.stderr, barsize: 30, clearOnComplete: true, linewrap: true },
    ...{ noTTYOutput: true, notTTYSchedule: LOG_INTERVAL_MS },
  });
  const started = performance.now();
  let shown = false;
  return {
    update(done, total, samples = done) {
      const elapsed = performance.now() - started;
      if (!process.stderr.isTTY && elapsed < LOG_INTERVAL_MS) return;
      const seconds = Math.round(((elapsed / Math.max(done, 1e-3)) * (total - done)) / 1000);
      const left = seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
      const payload = { samples: grouped(samples), rate: grouped(Math.round((samples * 1000) / elapsed)), left };
      if (shown) bar.update(done, payload);
      else bar.start(total, done, payload);
      shown = true;
    },
    stop() {
      if (shown) bar.stop();
    },
  };
}
