// biome-ignore-all lint/style/noNonNullAssertion: these loops run over every pixel, for hundreds of recipes
import { range, sum } from '../../lists.js';
import type { Tensor } from '../../tensor/tensor.js';
import type { Planes } from '../tensor-files.js';
import type { Table } from './values.js';

/** For one channel: the values that the tensor holds where the picture has each level. Sums are taken from the first. */
class Levels {
  readonly counts = new Float64Array(256);
  readonly firsts = new Float64Array(256);
  readonly sums = new Float64Array(256);
  readonly squares = new Float64Array(256);

  get table(): Table {
    const levels = range(0, 255).filter((level) => this.counts[level]! > 0);
    return { levels, values: levels.map((level) => this.firsts[level]! + this.sums[level]! / this.counts[level]!) };
  }
}

/** Gathers each level's values. If the pixels are right, a level has one value, whatever the arithmetic. */
export class Tabulation {
  readonly #channels: Levels[] = [];

  /** Takes every `step`th pixel. */
  add({ data, shape }: Tensor, { planes }: Planes, step: number): this {
    const channels = shape[2]!;
    for (let channel = 0; channel < channels; channel++) {
      this.#channels[channel] ??= new Levels();
      const { counts, firsts, sums, squares } = this.#channels[channel]!;
      const plane = planes[channel]!;
      for (let i = 0; i < plane.length; i += step) {
        const level = data[i * channels + channel] as number;
        if (counts[level]!++ === 0) firsts[level] = plane[i]!;
        const apart = plane[i]! - firsts[level]!;
        sums[level]! += apart;
        squares[level]! += apart * apart;
      }
    }
    return this;
  }

  get tables(): Table[] {
    return this.#channels.map(({ table }) => table);
  }

  /** The share of the variance that lies within levels. */
  get unexplained(): number {
    let within = 0;
    let between = 0;
    for (const { counts, sums, squares, table } of this.#channels) {
      const { levels, values } = table;
      const mean = sum(levels.map((level, i) => values[i]! * counts[level]!)) / sum([...counts]);
      for (const [i, level] of levels.entries()) {
        within += squares[level]! - sums[level]! ** 2 / counts[level]!;
        between += counts[level]! * (values[i]! - mean) ** 2;
      }
    }
    return within / (within + between || 1);
  }
}
