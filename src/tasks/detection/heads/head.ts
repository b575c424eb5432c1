import { longAxes } from '../../../tensor/tensor.js';
import { type Output, type Outputs, valueAt } from '../../outputs.js';
import type { Fit, Size } from '../../placement.js';
import type { Box, ScoredBox } from '../boxes.js';

/** The settings with which a detector's own project evaluates it. */
export interface DetectionRules {
  score: number;
  /** Absent where the model needs no suppression. */
  iou?: number;
  limit?: number;
  /** Whether a box counts for every class that passes the threshold, or only for its best. */
  everyClass?: boolean;
  clip?: boolean;
}

/** What is known beside the outputs. */
export interface HeadHints {
  /** The size of the model's input. */
  input?: Size;
  /** How many classes the model's metadata or the labels have. */
  classes?: number;
}

export interface Decoded {
  candidates: ScoredBox[];
  /** `input` is the input's pixels, `fractions` is of the input, and `content` is fractions of it without its padding. */
  units: 'input' | 'fractions' | 'content' | 'source';
}

/** One way of laying out a detector's outputs. */
export interface Head {
  name: string;
  /** Its outputs, in words. */
  form: string;
  rules: DetectionRules;
  fit: Fit;
  /** Where its classes are category ids, what to add to get the id. Otherwise they count the classes from 0. */
  idOffset?(outputs: Outputs): number | undefined;
  /** Undefined where the shapes are not this head's. */
  read(outputs: Outputs, hints: HeadHints): HeadReading | undefined;
}

export interface HeadReading {
  /** Whether the values also look like this head's. A head that the user names does not need that. */
  plausible(): boolean;
  /** How many classes the model has, where the shapes tell. */
  classes?: number;
  /** How many boxes there are to choose from. */
  rows: number;
  decode(rules: DetectionRules): Decoded;
}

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

/** The first output that is one table whose rows have a width that passes. */
export function tableIn(outputs: Outputs, test: (width: number) => boolean): Rows | undefined {
  const table = outputs.find((output) => {
    const width = output.shape.at(-1) ?? 1;
    return output.kind === 'real' && output.shape.length > 1 && longAxes(output.shape).length <= 2 && test(width);
  });
  return table && Rows.of(table);
}

/** TFLite's exports of YOLO give boxes as fractions. No real box in pixels is that small. */
export const unitsOf = (candidates: readonly ScoredBox[]): Decoded['units'] =>
  candidates.every(({ box }) => box.every((value) => value < 2)) ? 'fractions' : 'input';

export const passes = (score: number, rules: DetectionRules): boolean => score >= rules.score && score > 0;
