import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { basename, extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { messageOf, UsageError } from '../errors.js';
import { holds } from '../tensor/dtype.js';
import { elementCount, formatSpec, type Tensor, type TensorSpec } from '../tensor/tensor.js';
import type { Stage } from './stage.js';

export const isModulePath = (name: string): boolean => /\.[cm]?[jt]s$/.test(name);

function checkResult(result: Tensor | undefined, promised: TensorSpec): Tensor {
  if (!result?.data || !Array.isArray(result.shape))
    throw new UsageError('apply must return { dtype, shape, axes, data }.');
  const { dtype, shape, data } = result;
  const sameShape = shape.length === promised.shape.length && shape.every((n, i) => n === (promised.shape[i] ?? n));
  if (dtype !== promised.dtype || !sameShape) {
    throw new UsageError(`apply returned ${formatSpec(result)} where describe promised ${formatSpec(promised)}.`);
  }
  if (!holds(data, dtype) || data.length !== elementCount(shape)) {
    throw new UsageError(
      `apply returned a ${data.constructor.name} of ${data.length} values for ${formatSpec(result)}.`,
    );
  }
  return { dtype, shape, axes: promised.axes, data };
}

/** Loads a stage from a module's default export, which needs `apply` and may leave out the rest. */
export async function loadUserStage(url: string): Promise<Stage> {
  const path = fileURLToPath(url);
  if (!existsSync(path)) throw new UsageError(`the stage module ${path} does not exist.`);
  const module = await import(url).catch((cause) => {
    throw new UsageError(`cannot load ${path}: ${messageOf(cause)}`, { cause });
  });
  const given: Partial<Stage> | undefined = module.default;
  if (typeof given?.apply !== 'function')
    throw new UsageError(`${path} must export by default an object with an apply function.`);
  const describe: Stage['describe'] = (input, options) => (given.describe ? given.describe(input, options) : input);
  return {
    name: given.name ?? basename(path, extname(path)),
    options: given.options ?? z.looseObject({}),
    describe,
    // The copy is the stage's to change or keep: the original may feed another output, and its memory is reused.
    apply: async (input, options, context) =>
      checkResult(
        await given.apply!({ ...input, data: input.data.slice() }, options, context),
        describe(context.input, options),
      ),
  };
}

/** A digest of a module's code and of all that it imports by relative path. */
export async function moduleDigest(url: string): Promise<string> {
  const { init, parse } = await import('es-module-lexer');
  await init;
  const hash = createHash('sha256');
  const modules = new Set([url]);
  for (const module of modules) {
    const code = readFileSync(new URL(module), 'utf8');
    hash.update(code);
    for (const { specifier } of isModulePath(module) ? parse(code)[0] : []) {
      const imported = specifier?.startsWith('.') && new URL(specifier, module);
      if (imported && existsSync(imported)) modules.add(imported.href);
    }
  }
  return hash.digest('hex');
}
