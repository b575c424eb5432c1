// A stage from a user's module, wrapped so that a mistake in it is reported and cannot harm other samples.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { basename, extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { messageOf, suggest, UsageError } from '../errors.js';
import { lendTurn } from '../kernels/turns.js';
import { holds } from '../tensor/dtype.js';
import { copyOf, elementCount, formatSpec, lengthOf, type Tensor, type TensorSpec } from '../tensor/tensor.js';
import { ROLES, type Stage, type StageContext } from './stage.js';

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

function checkedMoves(context: StageContext): StageContext['moved'] {
  return (toInput, picture) => {
    if (toInput?.length !== 4 || !toInput.every(Number.isFinite) || toInput[0] * toInput[2] === 0)
      throw new UsageError('context.moved takes [scaleX, offsetX, scaleY, offsetY], with scales other than 0.');
    context.moved(toInput, picture);
  };
}

/** The default export of a user's module. `kind` says what the module is for. */
export async function importDefault(url: string, kind: string) {
  const path = fileURLToPath(url);
  if (!existsSync(path)) throw new UsageError(`the ${kind} module ${path} does not exist.`);
  const { default: given } = await import(url).catch((cause) => {
    throw new UsageError(`cannot load ${path}: ${messageOf(cause)}`, { cause });
  });
  return given;
}

async function importStage(url: string): Promise<Partial<Stage> & Pick<Stage, 'apply'>> {
  const path = fileURLToPath(url);
  const given = await importDefault(url, 'stage');
  if (typeof given?.apply !== 'function')
    throw new UsageError(`${path} must export by default an object with an apply function.`);
  if (given.role !== undefined && !ROLES.includes(given.role))
    throw new UsageError(`${path}: role cannot be "${given.role}". ${suggest(String(given.role), ROLES)}`);
  return given;
}

/** Loads a stage from a module's default export, which needs `apply` and may leave out the rest. */
export async function loadUserStage(url: string): Promise<Stage> {
  const given = await importStage(url);
  const path = fileURLToPath(url);
  const describe: Stage['describe'] = (input, options) =>
    given.describe ? given.describe(structuredClone(input), options) : input;
  return {
    name: given.name ?? basename(path, extname(path)),
    role: given.role,
    options: given.options ?? z.looseObject({}),
    describe,
    fit: typeof given.fit === 'function' ? given.fit.bind(given) : undefined,
    async apply(input, options, context) {
      const { facts } = context;
      const before = facts.toSource;
      // The copy is the stage's to change or keep: the original may feed another output, and its memory is reused.
      const own = copyOf(input);
      const made = await lendTurn(() => given.apply(own, options, { ...context, moved: checkedMoves(context) }));
      const result = checkResult(made, describe(context.input, options));
      const resized = ['height', 'width'].some((axis) => lengthOf(result, axis) !== lengthOf(input, axis));
      // The stage moved pixels and did not say where. No map is better than a wrong one.
      if (before && facts.toSource === before && (resized || given.role === 'geometry')) delete facts.toSource;
      return result;
    },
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
