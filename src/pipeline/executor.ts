import { releaseAll, releaseTo, watermark } from '../kernels/memory.js';
import { rasterOf, whole } from '../kernels/raster.js';
import type { Cut, Cuts } from '../stages/stage.js';
import type { Tensor, TensorSpec } from '../tensor/tensor.js';
import { asTensor, compile, isTensor, type Operation, type Value } from './fuse.js';
import { Notes } from './notes.js';
import { openingLength } from './opener.js';
import type { Plan } from './plan.js';
import { timed, timedRaster } from './stopwatch.js';

/** The tensor may be a view of kernel memory, which the next sample overwrites. */
export type Emit = (output: string, tensor: Tensor, notes: Notes, cut: Cut) => void;

interface Node {
  spec: TensorSpec;
  /** The outputs that end here, and all that end here or below. */
  ending: string[];
  served: string[];
  branches: Map<string, { operation: Operation; node: Node }>;
}

const newNode = (spec: TensorSpec): Node => ({ spec, ending: [], served: [], branches: new Map() });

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
    const root = newNode(outputs[0]!.steps[opening - 1]!.spec);
    for (const { name, steps } of outputs) {
      let node = root;
      for (const operation of await compile(root.spec, steps.slice(opening), fuse)) {
        const branch = node.branches.get(operation.key) ?? { operation, node: newNode(operation.output) };
        node.branches.set(operation.key, branch);
        node = branch.node;
        node.served.push(name);
      }
      node.ending.push(name);
    }
    return new Executor(root, outputs[0]!.steps[opening - 1]!.stage);
  }

  /** Takes one unit's samples to the `wanted` outputs. `notes` gets what is said of the unit as a whole. */
  async run(cuts: Cuts, unit: number, wanted: readonly string[], notes: Notes, emit: Emit): Promise<void> {
    const descend = async (node: Node, given: Value, own: Notes, cut: Cut): Promise<void> => {
      const ending = node.ending.filter((name) => wanted.includes(name));
      const branches = [...node.branches.values()].filter((branch) =>
        branch.node.served.some((name) => wanted.includes(name)),
      );
      const shared = ending.length + branches.length > 1;
      const value = shared && !isTensor(given) ? rasterOf(await given.read(whole(given))) : given;
      for (const name of ending) emit(name, await asTensor(value, node.spec), own, cut);
      for (const { operation, node: next } of branches) {
        const further = shared ? own.branch() : own;
        const result = await timed(operation.label, () => operation.run(value, further));
        await descend(next, isTensor(result) ? result : timedRaster(operation.label, result), further, cut);
      }
    };
    releaseAll();
    const first = unit * cuts.perUnit;
    await timed(this.opener, async () => {
      for (const cut of first < cuts.count ? cuts.read(first, Math.min(first + cuts.perUnit, cuts.count), notes) : []) {
        const mark = watermark();
        await descend(
          this.root,
          isTensor(cut.value) ? cut.value : timedRaster(this.opener, cut.value),
          new Notes({ ...cut.facts }),
          cut,
        );
        releaseTo(mark);
      }
    });
  }
}
