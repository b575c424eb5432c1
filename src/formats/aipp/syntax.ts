// The two dialects of an AIPP config: ATC's protobuf text, and ais_bench's INI.
import { type AippFields, type AippValue, decimalFault, fieldTypes, matrixFields, numbered } from './fields.js';
import { checkField } from './settings.js';

interface Token {
  text: string;
  line: number;
}

export interface Block {
  line: number;
  fields: Record<string, AippValue>;
  lines: Record<string, number>;
}

export class LineFault extends Error {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}

function strayCharacter(character: string): string {
  const code = `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
  const plain = character.normalize('NFKC');
  if (plain === ':') return `a full-width colon "${character}" (${code}) stands where ":" belongs. Retype it.`;
  if (plain !== character) return `"${character}" (${code}) stands where a plain "${plain}" belongs. Retype it.`;
  return `unexpected character ${JSON.stringify(character)} (${code}).${character === '/' ? ' Comments start with #.' : ''}`;
}

function tokenize(text: string, comment: RegExp): Token[] {
  return text.split(/\r\n?|\n/).flatMap((content, index) => {
    const tokens: Token[] = [];
    for (const [, token, stray] of content
      .replace(comment, '')
      .matchAll(/("[^"]*"|'[^']*'|[\w.+-]+|[{}<>[\]:=,;])|#.*|([^ \t])/gu)) {
      if (stray) throw new LineFault(index + 1, strayCharacter(stray));
      if (token) tokens.push({ text: token, line: index + 1 });
    }
    return tokens;
  });
}

function parseValue(name: string, { text, line }: Token, ini: boolean): AippValue {
  const type = fieldTypes.get(name);
  if (type?.kind === 'string') return text.replace(/^(["'])(.*)\1$/, '$2');
  if (type?.kind === 'bool' && /^(true|True|t|1|false|False|f|0)$/.test(text)) return /^[tT1]/.test(text);
  if (type?.kind === 'enum' && /^\d+$/.test(text)) return type.names[Number(text)] ?? text;
  const [, sign, digits = ''] = /^([+-]?)(.*)$/.exec(text) ?? [];
  const signed = (value: number) => (sign === '-' ? -value : value);
  // A leading zero means octal in protobuf's text, and nothing in Python's INI.
  if (!ini && /^0[0-7]+$/.test(digits)) return signed(Number.parseInt(digits, 8));
  if (/^(0x[\da-f]+|\d+)$/i.test(digits)) return signed(Number(digits));
  if (!/^(\d+\.?\d*|\.\d+)(e[+-]?\d+)?f?$/i.test(digits)) return text;
  if (type?.kind === 'int') throw new LineFault(line, decimalFault(name, text));
  return signed(Number.parseFloat(digits));
}

/** ais_bench has its own names for the padding, and passes over ATC's in silence. */
function iniName({ text, line }: Token): string {
  const name = text.toLowerCase();
  const [, edge] = /^(\w+)_padding_size$/.exec(name) ?? [];
  if (edge) throw new LineFault(line, `ais_bench ignores ${name}, which is ATC's name. Write padding_size_${edge}.`);
  return name.replace(/^padding_size_(\w+)$/, '$1_padding_size');
}

/** ais_bench sets every number that is left out to 0, where ATC has defaults of its own. */
function iniDefaults({ csc_switch, input_format }: AippFields): AippFields {
  const conversion = [...matrixFields, ...numbered(input_format === 'YUV420SP_U8' ? 'input_bias_' : 'output_bias_', 3)];
  return Object.fromEntries(
    [...(csc_switch ? conversion : []), ...numbered('var_reci_chn_', 3)].map((name) => [name, 0]),
  );
}

class Parser {
  #at = 0;

  constructor(
    private readonly tokens: Token[],
    private readonly ini: boolean,
  ) {}

  get #done(): boolean {
    return this.#at >= this.tokens.length;
  }

  #take(expected: string): Token {
    const token = this.tokens[this.#at++];
    if (!token) throw new LineFault(this.tokens.at(-1)?.line ?? 1, `the file ends where ${expected} is expected.`);
    return token;
  }

  #skip(...texts: string[]): boolean {
    const found = texts.includes(this.tokens[this.#at]?.text ?? '');
    if (found) this.#at++;
    return found;
  }

  #expect(text: string, after: string): void {
    const token = this.#take(`"${text}"`);
    if (token.text !== text)
      throw new LineFault(token.line, `expected "${text}" after ${after}, and found "${token.text}".`);
  }

  #field(block: Block): void {
    const { text, line } = this.#take('"}"');
    const name = this.ini ? iniName({ text, line }) : text;
    if (!/^[a-z_]/i.test(name))
      throw new LineFault(
        line,
        `expected the name of a field, and found "${text}". A decimal takes a point, not a comma.`,
      );
    if (!(this.ini && this.#skip('='))) this.#expect(':', name);
    const listed = this.#skip('[');
    const token = this.#take('a value');
    if (token.line !== line && fieldTypes.has(token.text)) throw new LineFault(line, `${name} has no value.`);
    const value = parseValue(name, token, this.ini);
    if (listed && !this.#skip(']')) throw new LineFault(line, `${name} takes one value.`);
    this.#skip(',', ';');
    // ais_bench's own example repeats a line.
    if (name in block.lines && !(this.ini && block.fields[name] === value)) {
      throw new LineFault(line, `${name} is given twice; the first is on line ${block.lines[name]}.`);
    }
    block.lines[name] = line;
    try {
      checkField(name, value);
    } catch (error) {
      throw new LineFault(line, (error as Error).message);
    }
    block.fields[name] = value;
  }

  #iniBlock(): Block {
    const { line } = this.#take('"["');
    for (const text of ['aipp_op', ']']) this.#expect(text, '"["');
    const block: Block = { line, fields: {}, lines: {} };
    while (!this.#done) this.#field(block);
    const missing = ['input_format', 'src_image_size_w', 'src_image_size_h'].find((name) => !block.fields[name]);
    if (missing) throw new LineFault(line, `${missing} is missing, and ais_bench needs it.`);
    // The stated fields keep their places, so that a config which leaves nothing out keeps its fingerprint.
    return {
      ...block,
      fields: { ...block.fields, ...iniDefaults(block.fields), ...block.fields, aipp_mode: 'static' },
    };
  }

  blocks(): Block[] {
    if (this.ini) return [this.#iniBlock()];
    const blocks: Block[] = [];
    while (!this.#done) {
      const { text, line } = this.#take('aipp_op');
      if (text !== 'aipp_op' && text !== 'multi_shape_op')
        throw new LineFault(line, `expected "aipp_op {", and found "${text}".`);
      this.#skip(':');
      const closing = this.#skip('<') ? '>' : '}';
      if (closing === '}') this.#expect('{', text);
      const block: Block = { line, fields: {}, lines: {} };
      while (!this.#skip(closing)) text === 'aipp_op' ? this.#field(block) : this.#take(`"${closing}"`);
      this.#skip(',', ';');
      if (text === 'aipp_op') blocks.push(block);
    }
    return blocks;
  }
}

export function parseBlocks(text: string): Block[] {
  const ini = /^\s*\[\s*aipp_op/m.test(text);
  return new Parser(tokenize(text, ini ? /^\s*;.*/ : /^$/), ini).blocks();
}
