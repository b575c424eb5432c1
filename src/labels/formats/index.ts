import type { LabelFormat } from '../format.js';
import { array } from './array.js';
import { devkit } from './devkit.js';
import { folders } from './folders.js';
import { imagenetValidation } from './imagenet-validation.js';
import { table } from './table.js';

/** The first format that knows a path reads it. Any text is a table, so that comes last. */
export const labelFormats: readonly LabelFormat[] = [folders, imagenetValidation, array, devkit, table];
