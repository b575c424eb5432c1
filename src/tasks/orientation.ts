// A camera may store a photograph on its side, with a tag. Labels lie on either the stored or the upright picture.
import * as z from 'zod';
import type { Decision } from '../decisions.js';
import { DataError } from '../errors.js';
import { type Size, turnOf } from '../kernels/raster.js';
import type { Mask } from '../labels/mask.js';
import type { TrueBox } from '../labels/truth.js';
import { counted } from '../wording.js';
import { valueAt } from './outputs.js';
import { sizeIn, sizeText } from './placement.js';
import type { Sample } from './task.js';

export const orientationSetting = z
  .enum(['upright', 'stored'])
  .optional()
  .describe('Which form of a photograph with an EXIF orientation the labels lie on.');

type PictureForm = NonNullable<z.output<typeof orientationSetting>>;

/** The EXIF orientation that undoes another. */
export const undoing = (orientation: number): number => ({ 6: 8, 8: 6 })[orientation] ?? orientation;

/** `size` is that of the picture before it is turned. */
export function turnedBox(
  [x, y, width, height]: Readonly<TrueBox['box']>,
  size: Size,
  orientation: number,
): TrueBox['box'] {
  const { transposed, flipX, flipY } = turnOf(orientation);
  const left = flipX ? size.width - x - width : x;
  const top = flipY ? size.height - y - height : y;
  return transposed ? [top, left, height, width] : [left, top, width, height];
}

export const turnedSize = ({ width, height }: Size, orientation: number): Size =>
  turnOf(orientation).transposed ? { width: height, height: width } : { width, height };

export function turnedMask(mask: Mask, orientation: number): Mask {
  if (orientation === 1) return mask;
  const { transposed, flipX, flipY } = turnOf(orientation);
  const size = turnedSize(mask, orientation);
  const data = mask.data.slice();
  for (let y = 0; y < mask.height; y++) {
    const top = flipY ? mask.height - 1 - y : y;
    for (let x = 0; x < mask.width; x++) {
      const left = flipX ? mask.width - 1 - x : x;
      data[transposed ? left * size.width + top : top * size.width + left] = valueAt(mask.data, y * mask.width + x);
    }
  }
  return { ...size, data };
}

export interface LabelTurn {
  /** The EXIF orientation that lays the labels on the decoded picture. 1 leaves them as they are. */
  turn: number;
  /** The one that would, if they lay on the picture's other form. Present only where nothing tells. */
  otherwise?: number;
}

/** Settles, picture by picture, how the labels lie on what was decoded. */
export class LabelOrientation {
  readonly #turned = new Set<string>();
  /** How well the results fit the labels that could lie either way: as they are, and turned. */
  readonly #fit = { asTheyAre: 0, turned: 0, pictures: 0 };
  #decoded: PictureForm = 'upright';

  /** `task` is the name under which the user can state the form. */
  constructor(
    private readonly task: string,
    private readonly stated?: PictureForm,
  ) {}

  /** `size` is the picture's according to the labels, and `known` the form that their format gives. */
  of(sample: Sample, size: Size | undefined, known?: PictureForm): LabelTurn {
    const actual = sizeIn(sample.facts);
    if (!actual) return { turn: 1 };
    const { orientation: tag, upright } = sample.facts;
    const orientation = typeof tag === 'number' ? tag : 1;
    const otherSize = turnedSize(actual, orientation);
    const fitting = [actual, otherSize].map((each) => !size || sizeText(each) === sizeText(size));
    if (size && !fitting.includes(true)) throw otherSizeError(sample, actual, size);
    if (orientation === 1) return { turn: 1 };

    this.#decoded = upright ? 'upright' : 'stored';
    const turn = upright ? orientation : undoing(orientation);
    const form = this.stated ?? known;
    if (!form && !fitting.includes(false)) return { turn: 1, otherwise: turn };
    if (form ? form === this.#decoded : fitting[0]) return { turn: 1 };
    if (!upright) throw new DataError(onItsSide(sample.name));
    this.#turned.add(sample.name);
    return { turn };
  }

  /** Notes how well a result fits labels that could lie either way, each from 0 to 1. */
  compare(asTheyAre: number, turned: number): void {
    this.#fit.asTheyAre += asTheyAre;
    this.#fit.turned += turned;
    this.#fit.pictures++;
  }

  get refusal(): string | undefined {
    const { asTheyAre, turned, pictures } = this.#fit;
    if (turned <= asTheyAre + 0.1 * pictures) return undefined;
    if (this.#decoded === 'stored') return onItsSide(counted(pictures, 'picture'));
    return `the labels of ${counted(pictures, 'picture')} with an EXIF orientation fit the results better on the stored picture than on the upright one. Say which they lie on with --set ${this.task}.orientation=stored or =upright.`;
  }

  get decisions(): Decision[] {
    const subject = 'orientation';
    const decisions: Decision[] = [];
    if (this.#turned.size > 0) {
      const choice = `the labels of ${counted(this.#turned.size, 'picture')} were turned upright`;
      const source = this.stated ? `--set ${this.task}.orientation` : 'they have the stored size';
      decisions.push({ subject, choice, evidence: 'stated', source });
    }
    if (this.#fit.pictures > 0) {
      const choice = `the labels of ${counted(this.#fit.pictures, 'picture')} lie on the ${this.#decoded} form`;
      decisions.push({ subject, choice, evidence: 'shown', source: 'the other fits the results no better' });
    }
    return decisions;
  }
}

const onItsSide = (what: string) =>
  `the EXIF orientation of ${what} was not applied, and the labels are for the upright picture. Prepare again with --set decode-image.upright=true.`;

function otherSizeError({ name }: Sample, actual: Size, labelled: Size): DataError {
  const isTurned = actual.width === labelled.height && actual.height === labelled.width;
  return new DataError([
    `${name} is ${sizeText(actual)}, and the labels are for a picture of ${sizeText(labelled)}.`,
    isTurned
      ? 'The dataset records no EXIF orientation for it. If the file has one, repeat the run command with --overwrite.'
      : 'Use the pictures that the labels were made for.',
  ]);
}
