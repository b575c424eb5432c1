import { type MapOptions, type MapResult, writeMapOf } from './sources/map.js';
import { isPictureName } from './stages/read/decode-image.js';
import { claimedContainer } from './stages/read/file-kinds.js';

/** Tables beside the samples are their labels more often than samples themselves. */
const isSampleName = (name: string) => isPictureName(name) || (claimedContainer(name) ?? 'csv') !== 'csv';

/** Writes a val_map alone. */
export const writeMap = async (options: MapOptions): Promise<MapResult> =>
  writeMapOf(options, ({ name }) => isSampleName(name));
