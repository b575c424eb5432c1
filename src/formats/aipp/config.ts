// Reads ATC's --insert_op_conf (protobuf text) and ais_bench's --aipp_config (INI).
import { readFileSync } from 'node:fs';
import { DataError, suggest, UsageError } from '../../errors.js';
import { requireFile } from '../text.js';
import { commentsIn } from './comments.js';
import type { AippFields } from './fields.js';
import { AippFault, aippOf } from './settings.js';
import { type Block, LineFault, parseBlocks } from './syntax.js';

const MAX_CONFIG_BYTES = 1 << 20;

const inputOf = (fields: AippFields) => fields.related_input_name ?? fields.related_input_rank ?? 0;

function checkBlock({ fields, lines, line }: Block, earlier: Block[]): void {
  const fail = (field: string, message: string) => {
    throw new LineFault(lines[field] ?? line, message);
  };
  if (fields.aipp_mode !== 'static' && fields.aipp_mode !== 'dynamic')
    fail('aipp_mode', 'aipp_mode is missing: it is static or dynamic.');
  if (fields.aipp_mode === 'dynamic' && !fields.max_src_image_size)
    fail('max_src_image_size', 'a dynamic config needs max_src_image_size.');
  for (const other of earlier) {
    const theOther = `the block on line ${other.line}`;
    if (other.fields.aipp_mode !== fields.aipp_mode)
      fail('aipp_mode', `static and dynamic cannot be mixed, and ${theOther} differs.`);
    if (typeof inputOf(other.fields) !== typeof inputOf(fields))
      fail('', `blocks name their input all by rank or all by name, and ${theOther} differs.`);
    if (inputOf(other.fields) === inputOf(fields))
      fail('related_input_rank', `${theOther} is for input ${inputOf(fields)} too.`);
  }
  try {
    if (fields.aipp_mode === 'static') aippOf(fields);
  } catch (error) {
    if (!(error instanceof AippFault)) throw error;
    fail(error.field, error.message);
  }
}

export function parseAippConfig(text: string, name: string): AippFields[] {
  try {
    const blocks = parseBlocks(text);
    if (blocks.length === 0) throw new LineFault(1, 'there is no aipp_op block.');
    for (const [i, block] of blocks.entries()) checkBlock(block, blocks.slice(0, i));
    const comments = blocks.length === 1 ? commentsIn(text) : {};
    return blocks.map(({ fields }) => ({ ...fields, ...comments }));
  } catch (cause) {
    throw cause instanceof LineFault
      ? new DataError(`${name}: line ${cause.line}: ${cause.message}`, { cause })
      : cause;
  }
}

export function readAippConfig(path: string): AippFields[] {
  if (requireFile(path, 'the AIPP config').size > MAX_CONFIG_BYTES)
    throw new DataError(`${path} is over 1 MiB, which no AIPP config is.`);
  // Comments are often in GBK. They are skipped, so bytes that are not UTF-8 do no harm.
  return parseAippConfig(new TextDecoder().decode(readFileSync(path)), path);
}

/** The block for one of a model's inputs, known by its rank, its name or both. */
export function blockFor(
  blocks: readonly AippFields[],
  path: string,
  input: { rank?: number; name?: string },
): AippFields {
  const choices = blocks.map((fields) => String(inputOf(fields)));
  const [only] = blocks.length === 1 ? blocks : [];
  if (input.rank === undefined && only) return only;
  if (input.rank === undefined && input.name === undefined) {
    throw new UsageError(`${path} has blocks for the inputs ${choices.join(', ')}. Choose one with --model-input.`);
  }
  const found = blocks.find((fields) => inputOf(fields) === input.rank || String(inputOf(fields)) === input.name);
  if (!found)
    throw new DataError(`${path} has no block for the input "${input.name}". ${suggest(input.name ?? '', choices)}`);
  return found;
}
