import { chooseSources } from '../sources/choose.js';
import { type MapOptions, type MapResult, mapOf } from '../sources/map.js';
import { pathOf } from '../sources/source.js';
import { isPictureName } from '../stages/read/decode-image.js';
import { claimedFormat } from '../stages/read/formats/index.js';
import { isInside, realPathOf } from '../store/files/paths.js';
import { reserveFile } from '../store/user-files.js';

/** Tables beside the samples are their labels more often than samples themselves. */
function isSampleName(name: string): boolean {
  const format = claimedFormat(name);
  return format ? !format.oftenLabels && !format.anyBytes : isPictureName(name);
}

/** Writes a val_map alone. */
export async function writeMap(options: MapOptions): Promise<MapResult> {
  const { input, output, labels, classes, select, overwrite = false } = options;
  const chosen = await chooseSources(options, {
    accepts: ({ name }) => isSampleName(name),
    avoid: [output],
    cut: false,
  });
  const { text, result } = mapOf(chosen);

  const inputs = [input].flat();
  const isBelow = (folder: string | undefined) =>
    folder !== undefined && isInside(realPathOf(folder), realPathOf(output));
  // The search for sources passes over the output, and a folder of labels is read whole.
  const isRead = isBelow(labels) || (isSampleName(output) && inputs.some(isBelow));
  const reads = [
    ...inputs,
    labels,
    classes,
    select,
    isRead ? output : undefined,
    ...new Set(chosen.sources.map(pathOf)),
  ];
  reserveFile(output, { flag: '--output', reads, sameAs: text, overwrite }).write(text);
  return result;
}
