// What an exported config says in comments, because AIPP has no field for it. These are kept among the block's fields.
import * as z from 'zod';
import { within } from '../../errors.js';
import type { AippFields } from './fields.js';

/** RGB or BGR. */
export const MODEL_ORDER = 'model_channel_order';
/** How the host decodes and fits a picture: each stage's options, as JSON. */
export const HOST_STAGES = 'host_stages';

const PATTERNS = { [MODEL_ORDER]: 'RGB|BGR', [HOST_STAGES]: '\\{.*\\}' };

export const isComment = (name: string): boolean => Object.hasOwn(PATTERNS, name);

export function commentsIn(text: string): AippFields {
  const found = Object.entries(PATTERNS).flatMap(([name, pattern]) => {
    const value = new RegExp(`^ *# ${name}: (${pattern})\\s*$`, 'm').exec(text)?.[1];
    return value ? [[name, value]] : [];
  });
  return Object.fromEntries(found);
}

export function hostStagesOf(fields: AippFields): Record<string, object> {
  const stages = z.record(z.string(), z.looseObject({}));
  return within(`the AIPP config's comment ${HOST_STAGES}`, () =>
    stages.parse(JSON.parse(String(fields[HOST_STAGES] ?? '{}'))),
  );
}
