import type { Bytes } from '../formats/bytes.js';
import { releaseAll } from '../kernels/memory.js';
import { rasterOf, whole } from '../kernels/raster.js';
import type { DecoderChoice, Reader } from '../stages/stage.js';
import type { Tensor, TensorSpec } from '../tensor/tensor.js';
import { asTensor, compile, isTensor, type Operation, type Value } from './fuse.js';
import { Notes } from './notes.js';
import { resolveStage } from './pipeline.js';
import type { Plan } from './plan.js';

export interface ExecutorOptions {
  decoder?: DecoderChoice;
  /** Off, each stage runs alone on whole tensors. The bytes are the same. */
  fuse?: boolean;
}

/** The tensor may be a view of kernel memory, which the next sample overwrites. */
export type Emit = (output: string, tensor: Tensor, notes: Notes) => void;

interface Node {
  spec: TensorSpec;
  /** The outputs that end here, and all that end here or below. */
  ending: string[];
  served: string[];
  branches: Map<string, { operation: Operation; node: Node }>;
}

const newNode = (spec: TensorSpec): Node => ({ spec, ending: [], served: [], branches: new Map() });

async function descend(node: Node, given: Value, notes: Notes, wanted: readonly string[], emit: Emit): Promise<void> {
  const ending = node.ending.filter((name) => wanted.includes(name));
  const branches = [...node.branches.values()].filter((branch) =>
    branch.node.served.some((name) => wanted.includes(name)),
  );
  const shared = ending.length + branches.length > 1;
  const value = shared && !isTensor(given) ? rasterOf(await given.read(whole(given))) : given;
  for (const name of ending) emit(name, await asTensor(value, node.spec), notes);
  for (const { operation, node: next } of branches) {
    const own = shared ? notes.branch() : notes;
    await descend(next, await operation.run(value, own), own, wanted, emit);
  }
}

/** Runs a plan as a tree, in which outputs share the work that they have in common. One sample at a time. */
export class Executor {
  private constructor(
    private readonly reader: Reader,
    private readonly readerOptions: unknown,
    private readonly root: Node,
    private readonly decoder: DecoderChoice,
  ) {}

  static async create({ outputs }: Plan, { decoder = 'auto', fuse = true }: ExecutorOptions = {}): Promise<Executor> {
    const first = outputs[0]!.steps[0]!;
    const root = newNode(first.spec);
    for (const { name, steps } of outputs) {
      let node = root;
      for (const operation of await compile(first.spec, steps.slice(1), fuse)) {
        const branch = node.branches.get(operation.key) ?? { operation, node: newNode(operation.output) };
        node.branches.set(operation.key, branch);
        node = branch.node;
        node.served.push(name);
      }
      node.ending.push(name);
    }
    return new Executor((await resolveStage(first.stage)) as Reader, first.options, root, decoder);
  }

  /** Takes a file that is one sample to the `wanted` outputs. */
  async runFile(bytes: Bytes, wanted: readonly string[], emit: Emit): Promise<void> {
    releaseAll();
    const notes = new Notes();
    const context = { facts: notes.facts, count: notes.count, decoder: this.decoder };
    await descend(this.root, await this.reader.open(bytes, this.readerOptions, context), notes, wanted, emit);
  }

  /** Takes a sample that is already as the reader would give it. */
  async runTensor(tensor: Tensor, wanted: readonly string[], emit: Emit): Promise<void> {
    releaseAll();
    await descend(this.root, tensor, new Notes(), wanted, emit);
  }
}
