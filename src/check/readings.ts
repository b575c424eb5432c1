// What a number of bytes could be.
import { type DType, sizeOf } from '../tensor/dtype.js';
import { grouped } from '../wording.js';

/** So many samples of one form. */
export interface SizeReading {
  dtype: DType;
  count: number;
  /** Such as 224x224x3, or 224x224 NV12. */
  form: string;
  side?: number;
  yuv?: boolean;
}

/** A sample's elements without their type. */
export interface StoredForm {
  form: string;
  elements: number;
  side?: number;
  yuv?: boolean;
}

const TYPES: DType[] = ['float64', 'float32', 'float16', 'uint8'];
const USUAL_SIDES = [224, 256, 299, 416, 640, 608, 512, 384, 300, 320, 227, 112, 128, 800, 1200, 96, 64, 32, 28];

export function pictureForms(width: number, height: number): StoredForm[] {
  const size = `${width}x${height}`;
  const pixels = width * height;
  const side = width === height ? width : undefined;
  return [
    { form: `${size}x3`, elements: pixels * 3, side },
    { form: `${size} NV12`, elements: pixels * 1.5, side, yuv: true },
    { form: `${size}x4`, elements: pixels * 4, side },
    { form: `${size} grey`, elements: pixels, side },
  ].filter(({ yuv }) => !yuv || (width % 2 === 0 && height % 2 === 0));
}

/** Hardware decoders and scalers round a frame's width and height up to these multiples. Ascend's DVPP has the first two. */
const ALIGNMENTS = [
  [128, 16],
  [16, 2],
  [16, 16],
  [32, 32],
  [64, 16],
  [64, 2],
] as const;

export function alignedForms(width: number, height: number): StoredForm[] {
  return ALIGNMENTS.flatMap(([across, down]) => {
    const stride = Math.ceil(width / across) * across;
    const rows = Math.ceil(height / down) * down;
    const form = `${width}x${height} padded to ${stride}x${rows} NV12`;
    return stride === width && rows === height ? [] : [{ form, elements: stride * rows * 1.5, yuv: true }];
  });
}

/** Whether this is the size of some NV12 frame that is aligned to 128 by 16, whatever its picture. */
export const couldBeAlignedFrame = (bytes: number): boolean => bytes % (128 * 16 * 1.5) === 0;

const typesFor = ({ yuv }: StoredForm, known: DType | undefined) =>
  (known ? [known] : TYPES).filter((dtype) => !yuv || sizeOf(dtype) === 1);

/** Whole numbers of samples of these forms; single samples and earlier forms first. */
export function readingsAs(bytes: number, forms: readonly StoredForm[], known?: DType): SizeReading[] {
  return forms
    .flatMap((form) =>
      typesFor(form, known).map((dtype) => ({ ...form, dtype, count: bytes / (form.elements * sizeOf(dtype)) })),
    )
    .filter(({ count }) => Number.isInteger(count) && count > 0)
    .sort((a, b) => Math.min(a.count, 2) - Math.min(b.count, 2));
}

/** Single square pictures of any size; the usual sizes first, and `preferredSide` before them. */
export function squareReadings(bytes: number, known?: DType, preferredSide?: number): SizeReading[] {
  const sides = TYPES.flatMap((dtype) => [3, 1.5, 4, 1].map((perPixel) => Math.sqrt(bytes / perPixel / sizeOf(dtype))));
  const rank = (side: number) => (side === preferredSide ? 0 : USUAL_SIDES.indexOf(side) + 1 || 99);
  const usual = [...new Set(sides.filter((side) => Number.isInteger(side) && side >= 8))].sort(
    (a, b) => rank(a) - rank(b),
  );
  const readings = usual
    .flatMap((side) => readingsAs(bytes, pictureForms(side, side), known))
    .filter(({ count }) => count === 1);
  // Colour is likelier than the grey picture, or the four channels, that have as many bytes.
  return readings.sort((a, b) => Number(!isColour(a)) - Number(!isColour(b)));
}

export function describeReading({ dtype, count, form, yuv }: SizeReading): string {
  const one = yuv ? `${form} (uint8)` : `${form} as ${dtype}`;
  return count === 1 ? one : `a batch of ${grouped(count)} of ${one}`;
}

export const isColour = ({ form }: SizeReading): boolean => /(x3|NV12)$/.test(form);
