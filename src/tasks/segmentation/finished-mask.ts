// A mask that --save-predictions or another program has written, in the labels' numbers.
import { DataError, located } from '../../errors.js';
import { decodeLevels } from '../../kernels/decode/levels.js';
import type { Mask } from '../../labels/mask.js';
import { parseFinishedName } from '../finished.js';
import type { Output, Outputs } from '../outputs.js';
import { recordedPlacement, sizeText } from '../placement.js';
import type { Sample } from '../task.js';
import { type ClassMap, onSource, UNSEEN } from './class-map.js';

/** What a file of 8 bits holds where the model saw nothing. */
const SAVED_UNSEEN = UNSEEN & 255;

export const finishedMaskAmong = (outputs: Outputs): Output | undefined =>
  outputs.find(({ name }) => parseFinishedName(name)?.task === 'segmentation');

const isBlackAndWhite = ({ data }: Mask) => data.every((level) => level === 0 || level === 255);

/** `isWhole` says that it covers the source picture. Otherwise it covers the model's input, as the model's own map does. */
export async function readFinishedMask(
  file: Output,
  sample: Sample,
  truth: Mask | undefined,
): Promise<{ map: ClassMap; isWhole: boolean }> {
  const place = `the predicted mask of ${sample.name}`;
  const found = await decodeLevels(Buffer.from(file.values as Uint8Array)).catch((error) => {
    throw located(place, error);
  });
  if (!found)
    throw new DataError(`${place} is a picture in colour. Save each pixel's class as a palette index or a grey level.`);
  const placement = recordedPlacement(sample);
  const isWhole = sizeText(found) === sizeText(placement?.source ?? truth ?? found);
  const seen = isWhole && placement && onSource({ width: 1, height: 1, data: new Uint16Array(1) }, placement).data;
  const whiteIsObject = isBlackAndWhite(found) && (!truth || isBlackAndWhite(truth));
  const data = Uint16Array.from(found.data, (level, pixel) => {
    if (level !== SAVED_UNSEEN) return level;
    if (seen && seen[pixel] === UNSEEN) return UNSEEN;
    if (whiteIsObject) return 1;
    if (placement || !isWhole || !truth || truth.data[pixel] === level) return level;
    throw new DataError([
      `${place} holds 255, which marks what was cropped away before the model.`,
      'Give the prepared dataset with --dataset, which records the crop.',
    ]);
  });
  return { map: { ...found, data }, isWhole };
}
