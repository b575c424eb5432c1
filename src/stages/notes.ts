import type { Region } from '../kernels/raster.js';
import type { TensorSpec } from '../tensor/tensor.js';
import { composed, edgesAfter, NO_EDGES, type PointMap } from './placement.js';
import type { Reporter, StageContext } from './stage.js';

/** What the stages have counted and warned of. */
export interface Remarks {
  counts?: Record<string, number>;
  warnings?: string[];
}

/** How two amounts of one count combine. */
function combined(name: string): ((a: number, b: number) => number) | undefined {
  if (name.startsWith('lowest')) return Math.min;
  return name.startsWith('highest') ? Math.max : undefined;
}

/** What the stages have said about one sample on its way to one output, or about a whole unit of work. */
export class Notes implements Reporter, Remarks {
  counts?: Record<string, number>;
  warnings?: string[];
  readonly facts: Record<string, unknown>;
  #unpadded = NO_EDGES;

  constructor(facts?: Record<string, unknown>) {
    // Not a spread: Node 20 makes a new hidden class each time that a key is added to such a copy.
    this.facts = Object.assign({}, facts);
  }

  readonly count = (name: string, amount = 1): void => {
    const keep = combined(name);
    if (amount === 0 && !keep) return;
    this.counts ??= {};
    const earlier = this.counts[name];
    this.counts[name] = earlier === undefined ? amount : (keep?.(earlier, amount) ?? earlier + amount);
  };

  readonly warn = (message: string): void => {
    if (!this.warnings?.includes(message)) this.warnings = [...(this.warnings ?? []), message];
  };

  /** What a stage with this input is given. */
  contextFor(input: TensorSpec): StageContext {
    const { facts, count, warn } = this;
    const moved = (toInput: PointMap, picture?: Region) => {
      if (facts.toSource) facts.toSource = composed(toInput, facts.toSource as PointMap);
      this.#unpadded = edgesAfter(this.#unpadded, toInput, picture);
    };
    return { input, facts, count, warn, moved, unpadded: this.#unpadded };
  }

  add({ counts, warnings = [] }: Remarks): this {
    for (const name in counts) this.count(name, counts[name]);
    for (const warning of warnings) this.warn(warning);
    return this;
  }

  branch(): Notes {
    const copy = new Notes(this.facts).add(this);
    copy.#unpadded = this.#unpadded;
    return copy;
  }
}
