import { releaseTo, watermark } from '../../kernels/memory.js';
import { rasterOf, whole } from '../../kernels/raster.js';
import { inTurn } from '../../kernels/turns.js';
import { Notes } from '../../stages/notes.js';
import { UNMOVED } from '../../stages/placement.js';
import type { Cut, Cuts } from '../../stages/read/reader.js';
import type { Tensor, TensorSpec } from '../../tensor/tensor.js';
import { openingLength, type Plan } from '../plan/plan.js';
import { asTensor, compile, isTensor, type Operation, type Value } from './fuse.js';
import { timed, timedRaster } from './stopwatch.js';

/** The tensor may be a view of kernel memory, which the next sample overwrites. */
export type Emit = (output: string, tensor: Tensor, notes: Notes, cut: Cut) => void;

interface Node {
  /** What leads here from the node above. */
  operation?: Operation;
  spec: TensorSpec;
  /** The outputs that end here. */
  ending: string[];
  branches: Node[];
}

/** The part of a tree that leads to the wanted outputs. */
function pruned({ operation, spec, ending, branches }: Node, wanted: readonly string[]): Node {
  return {
    operation,
    spec,
    ending: ending.filter((name) => wanted.includes(name)),
    branches: branches
      .map((node) => pruned(node, wanted))
      .filter((node) => node.ending.length + node.branches.length > 0),
  };
}

function perform(operation: Operation, value: Value, notes: Notes): Value | Promise<Value> {
  const clocked = (result: Value) => (isTensor(result) ? result : timedRaster(operation.label, result));
  const result = timed(operation.label, () => operation.run(value, notes));
  return result instanceof Promise ? result.then(clocked) : clocked(result);
}

export const unitCount = ({ count, perUnit }: Cuts): number => Math.max(Math.ceil(count / perUnit), 1);

/** Runs a plan's samples through it as a tree, in which outputs share the work that they have in common. */
export class Executor {
  private constructor(
    private readonly root: Node,
    /** The stage that gives the samples. */
    private readonly opener: string,
  ) {}

  /** Without `fuse`, each stage runs alone on whole tensors. The bytes are the same. */
  static async create({ outputs }: Plan, { fuse = true } = {}): Promise<Executor> {
    const opening = openingLength(outputs[0]!.steps);
    const root: Node = { spec: outputs[0]!.steps[opening - 1]!.spec, ending: [], branches: [] };
    for (const { name, steps } of outputs) {
      let node = root;
      for (const operation of await compile(root.spec, steps.slice(opening), fuse)) {
        const shared = node.branches.find((branch) => branch.operation!.key === operation.key);
        const next = shared ?? { operation, spec: operation.output, ending: [], branches: [] };
        if (!shared) node.branches.push(next);
        node = next;
      }
      node.ending.push(name);
    }
    return new Executor(root, outputs[0]!.steps[opening - 1]!.stage);
  }

  /** Takes one unit's samples to the `wanted` outputs. `notes` gets what is said of the unit as a whole. */
  async run(cuts: Cuts, unit: number, wanted: readonly string[], notes: Notes, emit: Emit): Promise<void> {
    const root = pruned(this.root, wanted);
    const descend = async (from: Node, given: Value, own: Notes, cut: Cut): Promise<void> => {
      let [node, value] = [from, given];
      while (node.ending.length === 0 && node.branches.length === 1) {
        node = node.branches[0]!;
        const result = perform(node.operation!, value, own);
        value = result instanceof Promise ? await result : result;
      }
      if (!isTensor(value) && node.ending.length + node.branches.length > 1)
        value = rasterOf(await value.read(whole(value)));
      for (const name of node.ending) emit(name, isTensor(value) ? value : await asTensor(value, node.spec), own, cut);
      for (const next of node.branches) {
        const further = own.branch();
        await descend(next, await perform(next.operation!, value, further), further, cut);
      }
    };
    // A picture starts where its source is, and each geometry stage adds to the map.
    const placed = root.spec.axes.includes('height') && root.spec.axes.includes('width') && { toSource: UNMOVED };
    const first = unit * cuts.perUnit;
    await inTurn(() =>
      timed(this.opener, async () => {
        for (const cut of first < cuts.count
          ? cuts.read(first, Math.min(first + cuts.perUnit, cuts.count), notes)
          : []) {
          const mark = watermark();
          await descend(
            root,
            isTensor(cut.value) ? cut.value : timedRaster(this.opener, cut.value),
            new Notes(Object.assign({}, cut.facts, placed)),
            cut,
          );
          releaseTo(mark);
        }
      }),
    );
  }
}
