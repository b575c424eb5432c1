// What the text of --labels means. Nothing else looks at that text.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { UsageError } from '../errors.js';
import { extensionOf } from '../formats/file-name.js';

/** Labels that a label format reads: a file or folder, or a word that one of the formats answers to. */
export interface ListedLabels {
  kind: 'file' | 'keyword';
  path: string;
}

/** A recording's own annotations, those of another WFDB annotator, or those in an EDF file. */
export interface AnnotationLabels {
  kind: 'annotations';
  /** As a reader's `labels` option has it. */
  place: string;
  file?: string;
}

export type LabelSpec = ({ kind: 'none' } | ListedLabels | { kind: 'inside'; place: string } | AnnotationLabels) & {
  /** The file that names the classes, where the labels' format has one. */
  classes?: string;
};

export const OWN_ANNOTATIONS: AnnotationLabels = { kind: 'annotations', place: 'annotations' };

/** Without `cut` the sources are pictures, which hold no labels, so a bare word can only be a path. */
export function parseLabels(text: string | undefined, { cut }: { cut: boolean }): LabelSpec | undefined {
  if (text === undefined) return undefined;
  if (text === 'none') return { kind: 'none' };
  if (text === 'folders' || text === 'imagenet') return { kind: 'keyword', path: text };
  if (/^(key|column):/.test(text)) {
    if (cut) return { kind: 'inside', place: text };
    throw new UsageError(`--labels ${text} names a place inside an array or a table, and the samples are whole files.`);
  }
  if (cut && ['.edf', '.bdf'].includes(extensionOf(text)))
    return { kind: 'annotations', place: `annotations:${resolve(text)}`, file: text };
  if (cut && !existsSync(text)) {
    if (/^annotations(:|$)/.test(text)) return { kind: 'annotations', place: text };
    if (/^[\w -]+$/.test(text)) return { kind: 'inside', place: text };
  }
  return { kind: 'file', path: text };
}

/** The place inside each source that its reader takes the labels from. */
export const placeOf = (spec: LabelSpec | undefined): string | undefined =>
  spec && 'place' in spec ? spec.place : undefined;
