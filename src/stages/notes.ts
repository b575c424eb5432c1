import type { Noting } from './stage.js';

/** What the stages have counted and warned of. */
export interface Tally {
  counts?: Record<string, number>;
  warnings?: string[];
}

/** What the stages have said about one sample on its way to one output, or about a whole unit of work. */
export class Notes implements Noting, Tally {
  counts?: Record<string, number>;
  warnings?: string[];

  constructor(readonly facts: Record<string, unknown> = {}) {}

  readonly count = (name: string, amount = 1): void => {
    const keep = name.startsWith('lowest') ? Math.min : name.startsWith('highest') ? Math.max : undefined;
    if (amount === 0 && !keep) return;
    this.counts ??= {};
    const earlier = this.counts[name];
    this.counts[name] = earlier === undefined ? amount : keep ? keep(earlier, amount) : earlier + amount;
  };

  readonly warn = (message: string): void => {
    if (!this.warnings?.includes(message)) this.warnings = [...(this.warnings ?? []), message];
  };

  add({ counts, warnings = [] }: Tally): this {
    for (const name in counts) this.count(name, counts[name]);
    for (const warning of warnings) this.warn(warning);
    return this;
  }

  branch(): Notes {
    return new Notes({ ...this.facts }).add(this);
  }
}
