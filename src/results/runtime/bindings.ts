// Which of a dataset's outputs go into a model's inputs, and how.
import { attemptSync, DataError } from '../../errors.js';
import { itemAt } from '../../lists.js';
import { type Demand, type ModelOptions, readDemands } from '../../models/demand.js';
import type { Model, Port } from '../../models/model.js';
import { type Feed, planFeed } from '../../pipeline/plan/feed.js';
import { requireRuntime } from '../../runtimes/index.js';
import type { Tensors } from '../../store/tensors.js';
import { isFloat } from '../../tensor/dtype.js';
import { shellWord } from '../../wording.js';
import { convertingFeed, isQuantizedAs } from './convert.js';
import { type OtherInputs, otherInputsOf } from './other-inputs.js';

export interface RouteOptions extends Omit<ModelOptions, 'dtype'> {
  model: string;
  emit?: string;
  feed?: readonly string[];
}

/** One of the dataset's outputs on its way into one of the model's inputs. */
export interface Leg {
  output: string;
  input: string;
  feed: Feed;
}

export interface Route extends Leg {
  model: Model;
  port: Port;
  /** The model's other inputs that the dataset feeds, by name. */
  further: Leg[];
  others?: OtherInputs;
}

type Candidate = { output: string; demand: Demand; model: Model; port: Port };

/** Every way to run a dataset through one model. */
export class Routes {
  /** The outputs that can feed the main input, in the dataset's order. */
  readonly #candidates: Candidate[];
  readonly #further: Leg[];
  readonly #others?: OtherInputs;

  constructor(
    private readonly data: Tensors,
    private readonly options: RouteOptions,
  ) {
    const { model, modelInput, shape, layout, aipp, feed, emit } = options;
    const { outputs } = data.record;
    if (emit) data.specOf(emit);
    const demands = readDemands({ model, modelInput, shape, layout, aipp, feed }, outputs);
    const all = [...demands].flatMap(([output, demand]) =>
      demand.model && demand.input ? [{ output, demand, model: demand.model, port: demand.input }] : [],
    );
    const main = all.find(({ output }) => output === emit) ?? itemAt(all, 0);
    // This comes before any misfit, since preparing the dataset again would not help.
    requireRuntime(main.model);
    if (emit && main.output !== emit) throw new DataError(`the output "${emit}" feeds no input of ${model}.`);
    this.#candidates = emit ? [main] : all.filter(({ port }) => port === main.port);
    const rest = new Map(
      all
        .filter(({ port }) => port !== main.port)
        .toReversed()
        .map((each) => [each.port, each]),
    );
    this.#further = [...rest.values()].map((each) => ({
      output: each.output,
      input: each.port.name,
      feed: this.#asItIs(each),
    }));
    this.#others = otherInputsOf(
      main.demand,
      feed,
      this.#further.map(({ input }) => input),
    );
  }

  #what({ output }: Candidate): string {
    return `the output "${output}" of ${this.data.folder}`;
  }

  #asItIs(candidate: Candidate): Feed {
    const advice = `Prepare it with --model ${shellWord(this.options.model)}, which sizes the tensors to the model.`;
    return planFeed(this.#what(candidate), this.data.specOf(candidate.output), candidate.demand, advice);
  }

  #route({ output, model, port }: Candidate, feed: Feed): Route {
    return { output, input: port.name, feed, model, port, further: this.#further, others: this.#others };
  }

  #tried(plan: (candidate: Candidate) => Feed, candidates = this.#candidates): (Route | Error)[] {
    return candidates.map((candidate) => attemptSync(() => this.#route(candidate, plan(candidate)), DataError));
  }

  #converting(meaning?: Port) {
    return (each: Candidate) => convertingFeed(this.#what(each), this.data.specOf(each.output), each.demand, meaning);
  }

  /** The first output that fits the model as it is. With `convert`, failing that, the first that can be converted. */
  main(convert = false): Route {
    const tried = [...this.#tried((each) => this.#asItIs(each)), ...(convert ? this.#tried(this.#converting()) : [])];
    const route = tried.find(isRoute);
    if (!route) throw tried[0];
    return route;
  }

  /** The quantised output beside a float one, or the other way round. */
  twinOf({ output, feed }: Route): Route | undefined {
    const specOf = (each: { output: string }) => this.data.specOf(each.output);
    if (!specOf({ output }).quantization)
      return this.#tried((each) => this.#asItIs(each))
        .filter(isRoute)
        .find((route) => specOf(route).quantization);
    // The float twin is only a yardstick, so it may be of another float type than the model's.
    const floats = this.#candidates.filter((each) => isFloat(feed.dtype) && isFloat(specOf(each).dtype));
    return this.#tried(this.#converting(), floats).find(isRoute);
  }

  /** For a second model: the output that needs the least conversion to its input's type. */
  besides(first: Route): Route {
    const loss = ({ output, port }: Candidate) => {
      const spec = this.data.specOf(output);
      if (spec.dtype === port.dtype && (isFloat(spec.dtype) || isQuantizedAs(spec, port))) return 0;
      return isFloat(spec.dtype) ? 1 : 2;
    };
    const tried = this.#tried(
      this.#converting(first.port),
      this.#candidates.toSorted((a, b) => loss(a) - loss(b)),
    );
    const route = tried.find(isRoute);
    if (!route) throw tried[0];
    return route;
  }
}

const isRoute = (tried: Route | Error): tried is Route => !(tried instanceof Error);
