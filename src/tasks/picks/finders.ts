// Turns a stream of probabilities into picks. It keeps the picks, and none of the stream.

export interface Peak {
  /** In samples, on the clock of the windows. */
  position: number;
  probability: number;
}

export interface Finder {
  /** Of a row of values below this, only the first makes a difference. */
  floor: number;
  /** Positions must rise. */
  push(position: number, probability: number): void;
  /** Marks a gap, across which values are not neighbours. */
  cut(): void;
  finish(): Peak[];
}

/** SciPy's find_peaks with `height` and `distance`. A flat top is picked at its middle, and an end is no peak. */
export function peakFinder(height: number, distance: number): Finder {
  const peaks: Peak[] = [];
  // A variable that a closure keeps would allocate each new fraction, and a property does not.
  const last = { probability: Number.NaN, position: 0 };
  /** Where the values last rose, unless they have fallen since. */
  let rise: number | undefined;
  return {
    floor: height,
    push(position, probability) {
      if (probability > last.probability) rise = position;
      else if (probability !== last.probability) {
        if (rise !== undefined && probability < last.probability && last.probability >= height)
          peaks.push({ position: rise + Math.floor((last.position - rise) / 2), probability: last.probability });
        rise = undefined;
      }
      last.probability = probability;
      last.position = position;
    },
    cut() {
      last.probability = Number.NaN;
      rise = undefined;
    },
    finish() {
      const dropped = new Set<Peak>();
      const highestFirst = [...peaks.entries()].sort(([i, a], [j, b]) => b.probability - a.probability || j - i);
      for (const [index, peak] of highestFirst) {
        if (dropped.has(peak)) continue;
        for (const step of [-1, 1]) {
          for (let i = index + step; ; i += step) {
            const other = peaks[i];
            if (!other || Math.abs(other.position - peak.position) >= distance) break;
            dropped.add(other);
          }
        }
      }
      return peaks.filter((peak) => !dropped.has(peak));
    },
  };
}

/** Switches on at `on` and off below `off`, and picks the highest value between, as GPD and SeisBench do. */
export function triggerFinder(on: number, off: number): Finder {
  const peaks: Peak[] = [];
  let best: Peak | undefined;
  function cut(): void {
    if (best) peaks.push(best);
    best = undefined;
  }
  return {
    floor: Math.min(on, off),
    push(position, probability) {
      if (best ? probability > best.probability : probability >= on) best = { position, probability };
      else if (!(probability >= off)) cut();
    },
    cut,
    finish() {
      cut();
      return peaks;
    },
  };
}
