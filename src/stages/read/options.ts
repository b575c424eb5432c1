// The options that the readers of arrays and of signals share.
import * as z from 'zod';

export const nameList = z
  .union([z.string(), z.int(), z.array(z.union([z.string(), z.int()])).min(1)], {
    error: 'expected a name, or a list of names',
  })
  .transform((names) => [names].flat().map(String));

export const fileOptions = {
  key: z.coerce
    .string()
    .optional()
    .describe(
      'Which array of an npz, MAT or HDF5 file (`--key`); `*` stands for any text. By default `data`, or the only one.',
    ),
  columns: nameList
    .optional()
    .describe(
      'Which columns of a CSV, or signals of an EDF or WFDB record, by name or index. By default all but a clock or row counter.',
    ),
  decimal: z.enum(['point', 'comma']).optional().describe("A CSV's decimal mark, where its numbers leave that open."),
};
