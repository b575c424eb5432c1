import { longAxes } from '../../../tensor/tensor.js';
import { type Output, type Outputs, valueAt } from '../../outputs.js';
import type { Box } from '../boxes.js';

/** An output as rows of numbers, whichever way round it is stored. */
export class Rows {
  constructor(
    private readonly values: ArrayLike<number>,
    readonly count: number,
    readonly width: number,
    private readonly byColumn = false,
  ) {}

  /** Each run of the last axis is a row. */
  static of({ shape, values }: Output): Rows {
    const width = shape.at(-1) ?? 1;
    return new Rows(values, width > 0 ? values.length / width : 0, width);
  }

  get transposed(): Rows {
    return new Rows(this.values, this.width, this.count, !this.byColumn);
  }

  at(row: number, column: number): number {
    return valueAt(this.values, this.byColumn ? column * this.count + row : row * this.width + column);
  }

  /** The four numbers from `column` on. */
  four(row: number, column = 0): Box {
    return [this.at(row, column), this.at(row, column + 1), this.at(row, column + 2), this.at(row, column + 3)];
  }

  /** Whether every value in the columns `from` to `to` (not included) passes. */
  every(from: number, to: number, test: (value: number) => boolean): boolean {
    for (let row = 0; row < this.count; row++)
      for (let column = from; column < to; column++) if (!test(this.at(row, column))) return false;
    return true;
  }

  get indices(): number[] {
    return Array.from({ length: this.count }, (_, row) => row);
  }
}

export const isTable = ({ kind, shape }: Output): boolean =>
  kind === 'real' && shape.length > 1 && longAxes(shape).length <= 2;

/** The first output that is one table whose rows have a width that passes. */
export function tableIn(outputs: Outputs, test: (width: number) => boolean): Rows | undefined {
  const table = outputs.find((output) => isTable(output) && test(output.shape.at(-1) ?? 1));
  return table && Rows.of(table);
}
