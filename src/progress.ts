export interface Progress {
  phase: 'search' | 'convert' | 'verify' | 'layers' | 'score' | 'calibrate';
  /** While converting, these count sources, and a long recording counts in fractions. Otherwise they count samples. */
  done: number;
  /** Those of the search and of the layers are estimates. */
  total: number;
  /** The samples that this phase has written. */
  written: number;
}

/** What every long call takes. */
export interface ProgressOptions {
  /** Stops the call. A run that is repeated later goes on from there. */
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

export type StepReporter = (done: number, total: number) => void;

/** Reports the steps of a phase that writes nothing, and throws at the first step after an abort. */
export function reporterOf({ signal, onProgress }: ProgressOptions, phase: Progress['phase']): StepReporter {
  signal?.throwIfAborted();
  return (done, total) => {
    onProgress?.({ phase, done, total, written: 0 });
    signal?.throwIfAborted();
  };
}
