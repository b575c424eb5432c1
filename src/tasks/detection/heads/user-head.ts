// A decoder from a user's module, wrapped so that a mistake in it is reported.
import { basename, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { messageOf, UsageError } from '../../../errors.js';
import { importDefault } from '../../../stages/user-stage.js';
import { fromCorners } from '../boxes.js';
import type { UserHead } from './define-head.js';
import { type Head, passes } from './head.js';

const fraction = z.number().min(0).max(1);
const userHead = z.looseObject({
  classes: z.int().min(1).optional(),
  rules: z
    .strictObject({
      score: fraction,
      iou: fraction,
      limit: z.int().min(1),
      acrossClasses: z.boolean(),
      clip: z.boolean(),
    })
    .partial()
    .optional(),
  decode: z.function(),
});
const candidates = z.array(
  z.object({
    box: z.tuple([z.number(), z.number(), z.number(), z.number()]),
    score: z.number(),
    class: z.int().min(0),
    extras: z.array(z.number()).optional(),
  }),
);

const faultIn = ({ issues: [issue] }: z.ZodError) => `${issue?.path.join('.') || 'it'}: ${issue?.message}`;

export async function loadUserHead(path: string): Promise<Head> {
  const given = (await importDefault(pathToFileURL(resolve(path)).href, 'head')) as UserHead;
  const { error } = userHead.safeParse(given);
  if (error)
    throw new UsageError(`${path} must export by default an object with a decode function (${faultIn(error)}).`);

  function run(...call: Parameters<UserHead['decode']>) {
    try {
      return [...given.decode(...call)];
    } catch (cause) {
      throw new UsageError(`the decoder in ${path} failed: ${messageOf(cause)}`, { cause });
    }
  }
  return {
    name: basename(path),
    words: `the decoder in ${path}`,
    rules: { score: 0.001, iou: 0.5, limit: 300, ...given.rules },
    fit: 'stretched',
    classes: given.classes,
    decode(outputs, input, rules) {
      if (!input) throw new UsageError(`the decoder in ${path} needs the size of the model's input. Give --dataset.`);
      const { data, error: fault } = candidates.safeParse(run(outputs, { ...input, score: rules.score }));
      if (fault)
        throw new UsageError(
          `the decoder in ${path} must give { box: [x1, y1, x2, y2], score, class } (${faultIn(fault)}).`,
        );
      return {
        candidates: data
          .map(({ box, score, class: index }, row) => ({ box: fromCorners(...box), score, index, row }))
          .filter(({ score }) => passes(score, rules)),
        units: 'input',
        detailsOf: (row) => ({ extras: data[row]?.extras ?? [] }),
      };
    },
  };
}
