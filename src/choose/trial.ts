// One recipe on the drawn samples: through the plan, the model and the task, all in memory.
import { setImmediate } from 'node:timers/promises';
import { ReadingContest } from '../evaluate/readings.js';
import type { Draw } from '../inputs/draw.js';
import type { PlannedInputs } from '../inputs/inputs.js';
import { itemAt, mean } from '../lists.js';
import { type Demand, demandsOf } from '../models/demand.js';
import { Executor } from '../pipeline/execute/executor.js';
import { collect } from '../pipeline/execute/stream.js';
import { planInputAdapter } from '../pipeline/plan/input-adapter.js';
import { Inference } from '../results/runtime/infer.js';
import { otherInputsOf } from '../results/runtime/other-inputs.js';
import type { Result } from '../results/source.js';
import type { Session } from '../runtimes/index.js';
import { type Outputs, realOutputs } from '../tasks/outputs.js';
import { type Score, Scoring } from '../tasks/scoring.js';
import { readSettings } from '../tasks/settings.js';
import type { Sample, ShownReading } from '../tasks/task.js';
import { release } from '../tensor/release.js';
import { realValues } from '../tensor/tensor.js';
import type { Runner } from './race.js';
import type { ChooseRequest, Standing } from './request.js';

/** A task that judges no single sample is scored on groups of this many. */
const GROUP = 4;

export interface TrialSetting extends Pick<ChooseRequest, 'model' | 'evaluation' | 'signal'> {
  session: Session;
  /** The readings that have lost clearly under some recipe. */
  beaten: Set<string>;
  onSample(): void;
}

/** Each of the model's inputs gets the first of the plan's outputs that is for it. */
function inputsFed({ plan }: PlannedInputs, { model }: TrialSetting) {
  const demands = demandsOf(
    model,
    plan.outputs.map(({ name }) => name),
  );
  const fed = plan.outputs.flatMap(({ name, spec }, position) => {
    const demand = demands.get(name) as Demand;
    if (!demand.input) return [];
    return { position, demand, input: demand.input.name, feed: planInputAdapter('the recipe', spec, demand, '') };
  });
  return fed.filter(({ input }, i) => fed.findIndex((other) => other.input === input) === i);
}

async function* resultsOf(planned: PlannedInputs, draw: Draw, setting: TrialSetting): AsyncGenerator<Result> {
  const executor = await Executor.create(planned.plan);
  const fed = inputsFed(planned, setting);
  const main = itemAt(fed, 0);
  const names = fed.map(({ input }) => input);
  const others = otherInputsOf(main.demand, setting.model, names, () => planned.sources.map(({ name }) => name));
  const quantization = itemAt(planned.plan.outputs, main.position).spec.quantization ?? main.demand.input?.quantization;
  const inference = new Inference(fed, others);
  for (let position = 0; position < draw.count; position++) {
    // Some runtimes never leave the thread, and Ctrl-C is delivered only between turns of the event loop.
    await setImmediate();
    setting.signal?.throwIfAborted();
    const drawn = await draw.at(position);
    if (!drawn) continue;
    const { name, source, truth, decoded } = drawn;
    const cut = { index: 0, value: decoded, facts: decoded.facts };
    const made = await collect(planned.plan, executor, { count: 1, numbered: false, perUnit: 1, read: () => [cut] });
    const tensors = fed.map((each) => itemAt(made, each.position));
    const tensor = itemAt(tensors, 0);
    const [raw] = await inference.run(setting.session, [{ name, source, tensors }]);
    setting.onSample();
    const readInput = () => realValues(tensor, quantization);
    const input = { shape: tensor.shape, axes: tensor.axes };
    yield { sample: { name, source, truth, facts: tensor.facts, input, readInput }, raw };
  }
}

export class Trial implements Runner {
  samples = 0;
  readonly #merits: number[] = [];
  readonly #scoring: Scoring;
  readonly #results: AsyncGenerator<Result>;
  #isStarted = false;
  /** Where the task can read the outputs in several ways. The recipe then does as well as its best reading. */
  #contest?: ReadingContest;
  #group?: Scoring;

  constructor(
    planned: PlannedInputs,
    draw: Draw,
    private readonly setting: TrialSetting,
  ) {
    const { task, set, labelOffset } = setting.evaluation;
    const { model } = setting.model;
    const settings = readSettings(set, planned.plan.scoring);
    this.#scoring = new Scoring({ ...draw.context, task, labelOffset, model, settings });
    this.#results = resultsOf(planned, draw, setting);
  }

  get merits(): readonly number[] {
    return this.#contest?.winner.merits ?? this.#merits;
  }

  get shown(): ShownReading | undefined {
    return this.#contest?.shown;
  }

  async advanceTo(count: number): Promise<void> {
    while (this.merits.length < count) {
      const { sample, raw }: Partial<Result> = (await this.#results.next()).value ?? {};
      if (!sample || !raw) return;
      const outputs = realOutputs(raw, this.setting.model.model?.outputs);
      const readings = this.#isStarted ? [] : await this.#scoring.readings(sample, outputs);
      this.#isStarted = true;
      if (readings.length > 0) this.#contest = new ReadingContest(this.#scoring, readings, this.setting.beaten);
      if (this.#contest) {
        await this.#contest.add(sample, outputs);
        this.samples++;
      } else {
        await this.#add(sample, outputs);
      }
    }
  }

  async #add(sample: Sample, outputs: Outputs): Promise<void> {
    const judgement = await this.#scoring.add(sample, outputs);
    // Where no task reads the outputs, the labels can tell nothing.
    if (!judgement) return void (await this.#results.return(undefined));
    if (judgement.isLeftOut) return;
    this.samples++;
    const merit = judgement.error === undefined ? judgement.quality : -judgement.error;
    if (merit !== undefined) {
      this.#merits.push(merit);
      if (this.samples > 1 && this.#scoring.keepsNoTensors) release(outputs.map(({ values }) => ({ data: values })));
      return;
    }
    this.#group ??= this.#scoring.afresh();
    await this.#group.add(sample, outputs);
    if (this.samples % GROUP > 0) return;
    this.#merits.push(...meritsOf(this.#group.finish()));
    this.#group = undefined;
  }

  get meanMerit(): number {
    return mean(this.merits);
  }

  /** The task's figures on the samples so far. */
  score(): Score {
    return (this.#contest?.winner.scoring ?? this.#scoring).finish();
  }

  /** The headline figure, where higher is better. */
  figure(): number | undefined {
    const { metrics, headline = '', better } = this.score();
    return better === 'lower' ? undefined : metrics[headline];
  }

  standing(recipe: string): Standing {
    const { headline, metrics } = this.score();
    return { recipe, metric: headline, score: metrics[headline ?? ''], samples: this.samples };
  }
}

/** None where the group has no figure, since 0 would be a perfect error. */
function meritsOf({ metrics, headline = '', better }: Score): number[] {
  const figure = metrics[headline];
  return figure === undefined ? [] : [better === 'lower' ? -figure : figure];
}
