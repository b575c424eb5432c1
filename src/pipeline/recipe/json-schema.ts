import * as z from 'zod';
import { builtInStages } from '../../stages/index.js';
import { pipelineFile } from './build.js';

/** The schema of a pipeline file, for editors. */
export function pipelineJsonSchema(): object {
  const builtIn = [...builtInStages.values()].flatMap(({ name, summary = '', options }) => {
    const bare = options.safeParse({}).success;
    const withOptions = z.strictObject({ [name]: (bare ? options.nullable() : options).describe(summary) });
    return bare ? [withOptions, z.literal(name).describe(summary)] : [withOptions];
  });
  const modulePath = z.string().regex(/\.[cm]?[jt]s$/);
  const stage = z.union([...builtIn, modulePath, z.record(modulePath, z.unknown())]).meta({ id: 'stage' });
  const schema = z.toJSONSchema(pipelineFile(z.array(stage)), { io: 'input', target: 'draft-7' });
  return { title: 'tensorprep pipeline', ...schema };
}
