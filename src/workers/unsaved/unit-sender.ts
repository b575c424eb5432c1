// Hands the units that a worker makes to the main thread, for a run that writes nothing.
import type { WrittenLabel } from '../../formats/written-labels.js';
import { inTurn } from '../../kernels/turns.js';
import type { Executor } from '../../pipeline/execute/executor.js';
import { Notes } from '../../stages/notes.js';
import { factsText } from '../../store/write/sample-records.js';
import { bytesOf } from '../../tensor/dtype.js';
import type { Tensor } from '../../tensor/tensor.js';
import type { EndUnit, OpenUnit, SentTensors, SentUnit, UnitMaker } from '../protocol.js';

/** One output's tensors, copied end to end. */
class Gathered {
  #bytes = new Uint8Array();
  #length = 0;
  readonly #shapes: (readonly number[])[] = [];
  readonly #facts: string[] = [];
  readonly #tally = new Notes();

  constructor(private readonly most: number) {}

  add({ data, shape }: Tensor, notes: Notes): void {
    const end = this.#length + data.byteLength;
    if (end > this.#bytes.length) {
      const larger = new Uint8Array(Math.max(data.byteLength * this.most, this.#length * 2, end));
      larger.set(this.#bytes);
      this.#bytes = larger;
    }
    this.#bytes.set(bytesOf(data), this.#length);
    this.#length = end;
    this.#shapes.push(shape);
    this.#facts.push(factsText(notes.facts));
    this.#tally.add(notes);
  }

  end(notes: Notes, withShapes: boolean): SentTensors {
    const { counts, warnings } = this.#tally.add(notes);
    const shapes = withShapes ? this.#shapes : undefined;
    return { bytes: this.#bytes, shapes, facts: `[${this.#facts.join()}]`, counts, warnings };
  }
}

export class UnitSender implements UnitMaker {
  constructor(
    private readonly executor: Executor,
    /** The outputs whose samples differ in shape. */
    private readonly varying: readonly string[],
  ) {}

  async make({ item, samples, stamp, notes }: OpenUnit): Promise<EndUnit> {
    const { source, unit = 0, wanted = [] } = item;
    const first = unit * samples.perUnit;
    const end = Math.min(first + samples.perUnit, samples.count);
    const indices: number[] = [];
    const labels: (WrittenLabel | undefined)[] = [];
    const gathered = new Map(wanted.map((output) => [output, new Gathered(end - first)]));
    if (wanted.length > 0) {
      await this.executor.run(samples, unit, wanted, notes, (output, tensor, sampleNotes, { index }) => {
        if (output === wanted[0]) indices.push(index);
        gathered.get(output)?.add(tensor, sampleNotes);
      });
    } else if (first < end) {
      await inTurn(() => {
        for (const { index, label } of samples.read(first, end, notes)) {
          indices.push(index);
          labels.push(label);
        }
      });
    }
    return () => () => {
      const numberedAmong = samples.numbered ? (source.stackSize ?? samples.count) : undefined;
      const tensors = [...gathered].map(([output, each]) => each.end(notes, this.varying.includes(output)));
      // The main thread keeps every label, and its collector would visit each number of a plain list.
      const packed = labels.every((label) => typeof label === 'number') ? Float64Array.from(labels) : labels;
      const sent: SentUnit = { stamp, indices, numberedAmong, labels: packed, tensors, warnings: notes.warnings };
      return { written: indices.length, sent };
    };
  }
}
