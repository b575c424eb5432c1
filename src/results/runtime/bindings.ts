// Which of a dataset's outputs go into a model's inputs, and how.
import { attemptSync, DataError } from '../../errors.js';
import { itemAt } from '../../lists.js';
import { type Demand, demandsOf, type GivenModel } from '../../models/demand.js';
import type { Model, Port } from '../../models/model.js';
import { type InputAdapter, planInputAdapter } from '../../pipeline/plan/input-adapter.js';
import { requireRuntime } from '../../runtimes/index.js';
import type { SampleTensors } from '../../store/tensors.js';
import { isFloat } from '../../tensor/dtype.js';
import type { TensorSpec } from '../../tensor/tensor.js';
import { shellWord } from '../../wording.js';
import { convertingAdapter, isQuantizedAs } from './convert.js';
import { type OtherInputs, otherInputsOf } from './other-inputs.js';

/** One of the dataset's outputs on its way into one of the model's inputs. */
export interface PortBinding {
  output: string;
  input: string;
  feed: InputAdapter;
  /** From this, another thread can make the same `feed`. */
  fitting: PortFitting;
}

/** One output's tensors, and the input that they must fit. `what` names them in an error. */
export interface PortFitting {
  what: string;
  spec: TensorSpec;
  demand: Demand;
  /** Present where their type may be changed. `meaning` is the input that they were made for. */
  conversion?: { meaning?: Port };
}

export function adapterOf({ what, spec, demand, conversion }: PortFitting): InputAdapter {
  if (conversion) return convertingAdapter(what, spec, demand, conversion.meaning);
  const advice = `Prepare it with --model ${shellWord(demand.model?.path ?? '')}, which sizes the tensors to the model.`;
  return planInputAdapter(what, spec, demand, advice);
}

export interface InputBinding extends PortBinding {
  model: Model;
  port: Port;
  /** The model's other inputs that the dataset feeds, by name. */
  further: PortBinding[];
  others?: OtherInputs;
}

type Pairing = { output: string; demand: Demand; model: Model; port: Port };

/** Every way to run a dataset through one model. */
export class Bindings {
  /** The outputs that can feed the main input, in the dataset's order. */
  readonly #pairings: Pairing[];
  readonly #further: PortBinding[];
  readonly #others?: OtherInputs;

  constructor(
    private readonly data: SampleTensors,
    given: GivenModel,
    emit?: string,
  ) {
    const { outputs } = data.record;
    if (emit) data.specOf(emit);
    const demands = demandsOf({ ...given, dtype: undefined }, outputs);
    const all = [...demands].flatMap(([output, demand]) =>
      demand.model && demand.input ? [{ output, demand, model: demand.model, port: demand.input }] : [],
    );
    const main = all.find(({ output }) => output === emit) ?? itemAt(all, 0);
    // This comes before any shape error, since preparing the dataset again would not help.
    requireRuntime(main.model, given.runtime);
    if (emit && main.output !== emit) throw new DataError(`the output "${emit}" feeds no input of ${main.model.path}.`);
    this.#pairings = emit ? [main] : all.filter(({ port }) => port === main.port);
    const rest = new Map(
      all
        .filter(({ port }) => port !== main.port)
        .toReversed()
        .map((each) => [each.port, each]),
    );
    this.#further = [...rest.values()].map((each) => this.#bind(each));
    this.#others = otherInputsOf(
      main.demand,
      given,
      this.#further.map(({ input }) => input),
      () => [...new Set(Array.from(data.samples(), ({ source }) => source))],
    );
  }

  #bind({ output, demand, port }: Pairing, conversion?: PortFitting['conversion']): PortBinding {
    const what = `the output "${output}" of ${this.data.folder ?? 'the pipeline'}`;
    const fitting = { what, spec: this.data.specOf(output), demand, conversion };
    return { output, input: port.name, feed: adapterOf(fitting), fitting };
  }

  #tried(conversion?: PortFitting['conversion'], pairings = this.#pairings): (InputBinding | Error)[] {
    const rest = { further: this.#further, others: this.#others };
    return pairings.map((each) =>
      attemptSync(() => ({ ...this.#bind(each, conversion), model: each.model, port: each.port, ...rest }), DataError),
    );
  }

  /** The first output that fits the model as it is. With `convert`, failing that, the first that can be converted. */
  main(convert = false): InputBinding {
    const tried = [...this.#tried(), ...(convert ? this.#tried({}) : [])];
    const binding = tried.find(isBinding);
    if (!binding) throw tried[0];
    return binding;
  }

  /** The quantised output beside a float one, or the other way round. */
  otherPrecisionOf({ output, feed }: InputBinding): InputBinding | undefined {
    const specOf = (each: { output: string }) => this.data.specOf(each.output);
    if (!specOf({ output }).quantization)
      return this.#tried()
        .filter(isBinding)
        .find((binding) => specOf(binding).quantization);
    // The float output is only a yardstick, so it may be of another float type than the model's.
    const floats = this.#pairings.filter((each) => isFloat(feed.dtype) && isFloat(specOf(each).dtype));
    return this.#tried({}, floats).find(isBinding);
  }

  /** For a second model: the output that needs the least conversion to its input's type. */
  nearestTo(first: InputBinding): InputBinding {
    const loss = ({ output, port }: Pairing) => {
      const spec = this.data.specOf(output);
      if (spec.dtype === port.dtype && (isFloat(spec.dtype) || isQuantizedAs(spec, port))) return 0;
      return isFloat(spec.dtype) ? 1 : 2;
    };
    const tried = this.#tried(
      { meaning: first.port },
      this.#pairings.toSorted((a, b) => loss(a) - loss(b)),
    );
    const binding = tried.find(isBinding);
    if (!binding) throw tried[0];
    return binding;
  }
}

const isBinding = (tried: InputBinding | Error): tried is InputBinding => !(tried instanceof Error);
