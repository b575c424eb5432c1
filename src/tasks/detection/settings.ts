// What the user can say about a detector's head and its thresholds.
import * as z from 'zod';
import { suggest } from '../../errors.js';
import { isModulePath } from '../../stages/user-stage.js';
import { orientationSetting } from '../orientation.js';
import { anchorSizes, headDescription } from './heads/description.js';
import type { Head } from './heads/head.js';
import { presets } from './heads/presets/index.js';
import { loadUserHead } from './heads/user-head.js';

const names = presets.map(({ name }) => name);

/** A plain union would hide what is wrong with a description. */
const head = z.custom<string | z.output<typeof headDescription>>().superRefine((given, context) => {
  if (typeof given === 'string') {
    if (!names.includes(given) && !isModulePath(given))
      context.addIssue({
        code: 'custom',
        message: `expected a head or a module. ${suggest(given, names).slice(0, -1)}`,
      });
    return;
  }
  const [issue] = headDescription.safeParse(given).error?.issues ?? [];
  if (issue) context.addIssue({ code: 'custom', message: [...issue.path, issue.message].join(': ') });
});

const fraction = z.number().min(0).max(1);
export const detectorSettings = z.strictObject({
  head: head.optional().describe("The layout of the outputs: a preset, a description, or your own decoder's module."),
  found: headDescription.optional().describe('The head that labels have shown. It is used where it fits the outputs.'),
  anchors: anchorSizes.optional().describe("Each anchor's width and height in the input's pixels, finest grid first."),
  score: fraction.optional().describe('The lowest score that is kept.'),
  iou: fraction.optional().describe('A box is dropped where it overlaps a better one by more than this.'),
  limit: z.int().min(1).optional().describe('The most detections per picture.'),
  everyClass: z.boolean().optional().describe('A box counts for each class that passes, not only for its best.'),
  acrossClasses: z.boolean().optional().describe('Boxes of different classes also suppress each other.'),
  clip: z.boolean().optional().describe('Cuts the boxes to the picture.'),
  classes: z.enum(['index', 'id']).optional().describe("Whether the model's classes count from 0 or are category ids."),
  orientation: orientationSetting,
});

export interface DetectorSettings extends z.output<typeof detectorSettings> {
  /** From the module that `head` names. */
  decoder?: Head;
}

export async function withDecoder<Settings extends DetectorSettings>(settings: Settings): Promise<Settings> {
  const { head: path } = settings;
  return typeof path === 'string' && isModulePath(path) ? { ...settings, decoder: await loadUserHead(path) } : settings;
}
