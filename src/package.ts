import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** The path of a file that ships in the package. */
export const packagePath = (name: string): string => fileURLToPath(new URL(`../${name}`, import.meta.url));

export const version: string = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')).version;
