import { claimedFormat } from './formats/index.js';

/** @deprecated Use `claimedFormat`. */
export const claimedContainer = (name: string): string | undefined => claimedFormat(name)?.name;
export { nameList } from './options.js';
