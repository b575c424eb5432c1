import { releaseTo, watermark } from '../../kernels/memory.js';
import { rasterOf, whole } from '../../kernels/raster.js';
import { inTurn } from '../../kernels/turns.js';
import { itemAt } from '../../lists.js';
import { Notes } from '../../stages/notes.js';
import { UNMOVED } from '../../stages/placement.js';
import type { SourceSample, SourceSamples } from '../../stages/read/reader.js';
import type { Tensor, TensorSpec } from '../../tensor/tensor.js';
import { openingLength, type PlannedOutput } from '../plan/plan.js';
import { asTensor, compile, type FusedStep, isTensor, type Value } from './fuse.js';
import { timed, timedRaster } from './stopwatch.js';

/** The tensor may be a view of kernel memory, which the next sample overwrites. */
export type Emit = (output: string, tensor: Tensor, notes: Notes, cut: SourceSample) => void;

interface Node {
  spec: TensorSpec;
  /** The outputs that end here. */
  ending: string[];
  branches: Branch[];
}

interface Branch extends Node {
  /** The operation that leads here from the parent node. */
  operation: FusedStep;
}

/** The part of a tree that leads to the wanted outputs. */
function pruned<Kind extends Node>(node: Kind, wanted: readonly string[]): Kind {
  return {
    ...node,
    ending: node.ending.filter((name) => wanted.includes(name)),
    branches: node.branches
      .map((branch) => pruned(branch, wanted))
      .filter(({ ending, branches }) => ending.length + branches.length > 0),
  };
}

const clocked = (label: string, value: Value) => (isTensor(value) ? value : timedRaster(label, value));

function perform(operation: FusedStep, value: Value, notes: Notes): Value | Promise<Value> {
  const { label } = operation;
  const result = timed(label, () => operation.run(value, notes));
  return result instanceof Promise ? result.then((made) => clocked(label, made)) : clocked(label, result);
}

/** Takes a sample from a node to every output below it. A window takes microseconds, so promises are avoided. */
function descend(node: Node, value: Value, notes: Notes, cut: SourceSample, emit: Emit): Promise<void> | undefined {
  const { ending, branches } = node;
  const [next] = branches;
  if (!next && isTensor(value)) {
    for (const name of ending) emit(name, value, notes, cut);
    return undefined;
  }
  if (!next || ending.length + branches.length > 1) return fork(node, value, notes, cut, emit);
  const result = perform(next.operation, value, notes);
  if (result instanceof Promise) return result.then((made) => descend(next, made, notes, cut, emit));
  return descend(next, result, notes, cut, emit);
}

async function fork(
  { spec, ending, branches }: Node,
  given: Value,
  notes: Notes,
  cut: SourceSample,
  emit: Emit,
): Promise<void> {
  const readOnce = !isTensor(given) && ending.length + branches.length > 1;
  const value = readOnce ? rasterOf(await given.read(whole(given))) : given;
  for (const name of ending) emit(name, await asTensor(value, spec), notes, cut);
  for (const next of branches) {
    const further = notes.branch();
    await descend(next, await perform(next.operation, value, further), further, cut, emit);
  }
}

export const unitCount = ({ count, perUnit }: SourceSamples): number => Math.max(Math.ceil(count / perUnit), 1);

/** Runs a plan's samples through it as a tree, in which outputs share the work that they have in common. */
export class Executor {
  private constructor(
    private readonly root: Node,
    /** The stage that gives the samples. */
    private readonly opener: string,
    private readonly outputCount: number,
  ) {}

  /** Without `fuse`, each stage runs alone on whole tensors. The bytes are the same. */
  static async create(
    { outputs }: { outputs: readonly Pick<PlannedOutput, 'name' | 'steps'>[] },
    { fuse = true } = {},
  ): Promise<Executor> {
    const common = itemAt(outputs, 0).steps;
    const opening = openingLength(common);
    const { stage, spec } = itemAt(common, opening - 1);
    const root: Node = { spec, ending: [], branches: [] };
    for (const { name, steps } of outputs) {
      let node = root;
      for (const operation of await compile(spec, steps.slice(opening), fuse)) {
        const shared = node.branches.find((branch) => branch.operation.key === operation.key);
        const next = shared ?? { operation, spec: operation.output, ending: [], branches: [] };
        if (!shared) node.branches.push(next);
        node = next;
      }
      node.ending.push(name);
    }
    return new Executor(root, stage, outputs.length);
  }

  /** Takes one unit's samples to the `wanted` outputs. `notes` gets what is said of the unit as a whole. */
  async run(cuts: SourceSamples, unit: number, wanted: readonly string[], notes: Notes, emit: Emit): Promise<void> {
    const root = wanted.length === this.outputCount ? this.root : pruned(this.root, wanted);
    const isPicture = root.spec.axes.includes('height') && root.spec.axes.includes('width');
    const first = unit * cuts.perUnit;
    const end = Math.min(first + cuts.perUnit, cuts.count);
    await inTurn(() =>
      timed(this.opener, async () => {
        for (const cut of first < end ? cuts.read(first, end, notes) : []) {
          const mark = watermark();
          const sampleNotes = new Notes(cut.facts);
          // A picture starts where its source is, and each geometry stage adds to the map.
          if (isPicture) sampleNotes.facts.toSource = UNMOVED;
          const pending = descend(root, clocked(this.opener, cut.value), sampleNotes, cut, emit);
          if (pending) await pending;
          releaseTo(mark);
        }
      }),
    );
  }
}
