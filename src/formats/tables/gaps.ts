// Follows a table's clock from row to row, to find where rows are missing.
import { DataError } from '../../errors.js';
import { sum } from '../../lists.js';
import { counted } from '../../wording.js';
import { type ClockSteps, isJump } from './clock.js';

/** A row that is stamped late is no gap if the clock is back in step within this many rows. */
const CATCH_UP_ROWS = 8;
/** With more gaps than this, or with one in every 20 rows, the clock has no steady rate. */
const MAX_GAPS = 10_000;
/** The rate comes from the first rows. The whole table may differ from it by this share. */
const MAX_DRIFT = 0.05;

export const IGNORE_CLOCK = 'To take the rows as evenly spaced, add --set read-signal.clock=none.';

export interface ClockGap {
  /** The first row after the gap, counted from 0, and its line in the file. */
  row: number;
  line: number;
  missingRows: number;
}

/** A device's counter starts again after 255, 65,535 or the like. */
const wrapsAround = (from: number, to: number) => to === 0 && from >= 127 && Number.isInteger(Math.log2(from + 1));

export class GapFinder {
  readonly #gaps: ClockGap[] = [];
  /** How far the clock was ahead of an even one at each of the last rows. */
  readonly #leads = new Float64Array(CATCH_UP_ROWS).fill(Number.NEGATIVE_INFINITY);
  #leadBeforeGap = 0;
  #rows = 0;
  /** The time that has passed, and the last row that had a time. */
  #elapsed = 0;
  #lastTime = Number.NaN;
  #lastRow = 0;
  #firstRow = 0;

  constructor(
    private readonly name: string,
    private readonly steps: ClockSteps,
  ) {}

  /** Takes each row's time, or NaN where it has none. */
  add(time: number, line: number): void {
    const row = this.#rows++;
    if (Number.isNaN(time)) return;
    if (Number.isNaN(this.#lastTime)) this.#firstRow = row;
    else this.#follow(wrapsAround(this.#lastTime, time) ? this.steps.mean : time - this.#lastTime, row, line);
    this.#leads[row % CATCH_UP_ROWS] = this.#leadAt(row);
    this.#lastTime = time;
    this.#lastRow = row;
  }

  #leadAt(row: number): number {
    return this.#elapsed - (row - this.#firstRow) * this.steps.mean;
  }

  #follow(passed: number, row: number, line: number): void {
    const { usual, mean } = this.steps;
    if (-passed > (usual || 0))
      throw new DataError([
        `its clock "${this.name}" jumps back at line ${line}. Sort the rows by time, or split the file there.`,
        IGNORE_CLOCK,
      ]);
    this.#elapsed += passed;
    const step = passed - (row - this.#lastRow - 1) * mean;
    if (isJump(step, usual)) {
      this.#gaps.push({ row, line, missingRows: Math.round((step - usual) / mean) });
      this.#leadBeforeGap = Math.max(...this.#leads);
    }
    const isRecent = row - (this.#gaps.at(-1)?.row ?? Number.NEGATIVE_INFINITY) < CATCH_UP_ROWS;
    if (isRecent && this.#leadAt(row) - this.#leadBeforeGap < mean / 2) {
      this.#gaps.pop();
      this.#leadBeforeGap = Number.NEGATIVE_INFINITY;
    }
  }

  finish(): ClockGap[] {
    const gaps = this.#gaps.filter(({ missingRows }) => missingRows > 0);
    const { usual, mean } = this.steps;
    if (gaps.length > Math.min(Math.max(this.#rows / 20, 3), MAX_GAPS))
      throw new DataError([
        `its clock "${this.name}" has no steady rate: it makes ${counted(gaps.length, 'jump')}, the first at line ${gaps[0]?.line}.`,
        IGNORE_CLOCK,
      ]);
    const drift = this.#leadAt(this.#lastRow) - mean * sum(gaps.map(({ missingRows }) => missingRows));
    if (Math.abs(drift) > MAX_DRIFT * this.#rows * mean + 2 * usual)
      throw new DataError([
        `its clock "${this.name}" is too unsteady for one rate, or changes its rate. If so, split the file there.`,
        IGNORE_CLOCK,
      ]);
    return gaps;
  }
}
