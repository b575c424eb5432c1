import { posix } from 'node:path';

export const extensionOf = (name: string): string => posix.extname(name).toLowerCase();

/** Digits after the last dot, as in an archive's NET.STA..BHZ.D.2024.001, are no extension. */
export const stemOf = (name: string): string => name.replace(/(?<=[^/])\.[a-z]\w*$/i, '');
