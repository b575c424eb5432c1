// `verify`, and after it what --layers adds.
import { UsageError } from '../../errors.js';
import { evaluate } from '../../evaluate/evaluate.js';
import { lossBetween } from '../../evaluate/loss.js';
import { type Verifying, type VerifyResult, verifyDataset } from '../../evaluate/verify.js';
import { isSpread } from '../../lists.js';
import type { Model } from '../../models/model.js';
import { OnnxEditor } from '../../models/onnx/editor.js';
import type { StepReporter } from '../../progress.js';
import type { Labelled } from '../../results/labelled.js';
import { Bindings, type InputBinding } from '../../results/runtime/bindings.js';
import { ModelRun } from '../../results/runtime/runtime.js';
import { inputsGiven } from '../../results/runtime/spying.js';
import type { Session } from '../../runtimes/index.js';
import type { SampleRecord } from '../../store/records.js';
import type { SampleTensors } from '../../store/tensors.js';
import { said } from '../../tasks/figures.js';
import { tasks } from '../../tasks/index.js';
import { type Score, Scoring } from '../../tasks/scoring.js';
import { readSettings } from '../../tasks/settings.js';
import { counted, some } from '../../wording.js';
import { type LayerError, measureErrors } from './errors.js';
import { type Float16Fault, findFloat16Faults } from './float16.js';
import type { ModelPair } from './matching.js';
import type { FedModel } from './probing.js';
import { findRemedy, rankingRuns } from './remedy.js';
import { type LayerSubjects, readSubjects } from './subjects.js';

/** The samples on which the tensors are measured, and on which a remedy is searched for. Each are spread over the dataset. */
const MOST = { measured: 32, searched: 256 };
/** Unless --max loss says otherwise, a remedy may leave this share of the float model's score lost. */
const ALLOWED_SHARE = 0.02;
/** About how many models a search scores, for the progress bar. */
const USUAL_TRIALS = 12;

export interface Remedy {
  /** For ONNX Runtime's quantiser. Absent where the nodes have no names of their own. */
  nodesToExclude?: string[];
  /** How many nodes that is. */
  nodes: number;
  /** The tensors for whose sake they are excluded, the most harmful first. */
  tensors: string[];
  /** What the copy with those nodes in float scored, on all the samples. */
  metrics: Record<string, number>;
  /** What it still loses beside the float model. */
  loss: number;
  /** Each copy that the search scored, by its number of excluded nodes. */
  tried: { nodes: number; loss: number }[];
}

export interface LayerFindings {
  /** The models that were examined, and on how many samples. */
  examined?: { float: string; quantized?: string; samples: number };
  /** Each quantised tensor, with the worst own error first. */
  layers?: LayerError[];
  remedy?: Remedy;
  /** Why there is no remedy. */
  noRemedy?: string;
  /** For a float model alone: what float16 cannot hold. */
  float16?: Float16Fault[];
}

export type LayeredResult = VerifyResult & LayerFindings;

export interface LayerVerifying extends Verifying {
  onLayerProgress?: StepReporter;
}

/** Throws where --layers cannot examine the call's models. It needs no dataset. */
export function checkLayers({ model, evaluation }: Pick<Verifying, 'model' | 'evaluation'>): LayerSubjects | undefined {
  if (!evaluation.layers) return undefined;
  if (!model.model) throw new UsageError('--layers needs --model.');
  return readSubjects(model.model, evaluation.against);
}

class Examination {
  readonly #main: InputBinding;
  #steps = 0;
  #expectedSteps = 0;

  constructor(
    private readonly labelled: Labelled<SampleTensors>,
    private readonly verifying: LayerVerifying,
    private readonly verified: VerifyResult,
  ) {
    this.#main = new Bindings(labelled.data, verifying.model, verified.output).main(true);
  }

  readonly #onStep = () => this.verifying.onLayerProgress?.(++this.#steps, Math.max(this.#expectedSteps, this.#steps));

  /** At most `most` of the samples that were verified. */
  *#records(most = Number.POSITIVE_INFINITY): Generator<SampleRecord> {
    const { samples } = this.verified;
    let position = 0;
    let taken = 0;
    for (const record of this.labelled.samples()) {
      if (!(this.verifying.only?.(record, position++) ?? true)) continue;
      if (most >= samples || isSpread(taken++, samples, most)) yield record;
    }
  }

  #bindingOf(model: Model): InputBinding {
    if (model === this.#main.model) return this.#main;
    return new Bindings(this.labelled.data, { ...this.verifying.model, model }).nearestTo(this.#main);
  }

  async #fed(model: Model): Promise<FedModel> {
    const session = await this.verifying.sessions.open({ model });
    const inputs = await inputsGiven(this.labelled.data, this.#records(MOST.measured), this.#bindingOf(model), session);
    return { model, inputs };
  }

  async findings({ float, quantized }: LayerSubjects): Promise<LayerFindings> {
    const samples = Math.min(this.verified.samples, MOST.measured);
    const searched = quantized && this.verified.headline ? Math.min(this.verified.samples, MOST.searched) : 0;
    this.#expectedSteps =
      samples + (searched && rankingRuns(float, quantized?.pair.tensors.length ?? 0) + USUAL_TRIALS * searched);
    const examined = { float: float.path, quantized: quantized?.model.path, samples };
    const fed = await this.#fed(float);
    if (!quantized)
      return { examined, float16: await findFloat16Faults(fed, new OnnxEditor(float.path), this.#onStep) };
    const fedPair = { float: fed, quantized: await this.#fed(quantized.model) };
    const layers = await measureErrors(quantized.pair, fedPair, this.#onStep);
    const remedy = await this.#remedy(quantized.pair, layers, fed);
    return { examined, layers, ...(typeof remedy === 'string' ? { noRemedy: remedy } : { remedy }) };
  }

  /** Scores the float model and copies of it, which are all read as it is. */
  #scorerOf(model: Model) {
    const { data, context } = this.labelled;
    const { task, set, labelOffset } = this.verifying.evaluation;
    const binding = this.#bindingOf(model);
    const settings = readSettings(set, data.specOf(binding.output).pipeline.scoring);
    let first: Scoring | undefined;
    return async (session: Session, most?: number): Promise<Score> => {
      const scoring = new Scoring({ ...context, task, labelOffset, settings, model });
      const source = new ModelRun(data, this.#records(most), binding, session);
      for await (const _ of evaluate([{ source, scoring, readsAs: first }])) this.#onStep();
      first ??= scoring;
      return scoring.finish();
    };
  }

  /** A remedy, or the reason why there is none. */
  async #remedy(pair: ModelPair, errors: LayerError[], float: FedModel): Promise<Remedy | string> {
    const { models = [], headline, task, samples } = this.verified;
    if (!headline) return 'With labels, --layers also finds how few layers must stay float to bring the score back.';
    if (pair.unmatched.length > 0)
      return 'No remedy was tried, since the float model lacks some of the quantised tensors.';
    const rowOf = (path: string) => models.find(({ model }) => model === path)?.metrics ?? {};
    const floatMetrics = rowOf(pair.float.path);
    const lossOf = (metrics: Score['metrics'], base = floatMetrics) =>
      lossBetween(base, metrics, this.verified) ?? Number.POSITIVE_INFINITY;
    const stated = this.verifying.evaluation.goals.find(({ metric, flag }) => metric === 'loss' && flag === '--max');
    const allowed = stated?.value ?? ALLOWED_SHARE * Math.abs(floatMetrics[headline] ?? 0);
    if (lossOf(rowOf(pair.quantized.path)) <= allowed)
      return `No layer needs to stay float: the loss is within ${stated ? '--max loss' : `${100 * ALLOWED_SHARE}% of the float model's score`}.`;

    const score = this.#scorerOf(float.model);
    const most = tasks.some(({ name, joinsWindows }) => name === task && joinsWindows) ? samples : MOST.searched;
    const exact = await score(await this.verifying.sessions.open(float), most);
    const found = await findRemedy({
      pair,
      errors,
      float,
      allowed,
      onStep: this.#onStep,
      lossOf: async (session) => lossOf((await score(session, most)).metrics, exact.metrics),
    });
    if (!found)
      return `No remedy was found: on ${counted(Math.min(most, samples), 'sample')}, the scales of the quantised model do not explain its loss.`;
    const { metrics } = await found.use((session) => score(session));
    const names = found.nodes.map(({ name }) => name);
    const areNamed =
      !names.includes('') && pair.float.nodes.filter(({ name }) => names.includes(name)).length === names.length;
    const { tensors, tried } = found;
    return {
      nodesToExclude: areNamed ? names : undefined,
      nodes: names.length,
      tensors,
      metrics,
      loss: lossOf(metrics),
      tried,
    };
  }
}

function unmatchedWarning({ unmatched, float }: ModelPair): string | false {
  const lacking = `${counted(unmatched.length, 'quantised tensor')} (${some(unmatched)})`;
  return (
    unmatched.length > 0 &&
    `--layers left out ${lacking}, which ${float.path} lacks. If the model was optimised before it was quantised, give the optimised one.`
  );
}

export async function verifyWithLayers(
  labelled: Labelled<SampleTensors>,
  verifying: LayerVerifying,
): Promise<LayeredResult> {
  const subjects = checkLayers(verifying);
  const verified = await verifyDataset(labelled, verifying);
  if (!subjects || verified.samples === 0) return verified;
  const findings = await new Examination(labelled, verifying, verified).findings(subjects);
  const warnings = said([...verified.warnings, subjects.quantized && unmatchedWarning(subjects.quantized.pair)]);
  return { ...verified, ...findings, warnings };
}
