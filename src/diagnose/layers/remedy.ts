// Returns the most harmful layers to float in a copy of the model, and finds how few bring its score back.
import { itemAt, zip } from '../../lists.js';
import { bytesOfModel } from '../../models/index.js';
import type { Model } from '../../models/model.js';
import type { OnnxNode } from '../../models/onnx/editor.js';
import type { Session } from '../../runtimes/index.js';
import type { LayerError } from './errors.js';
import { Exclusions } from './exclusion.js';
import { partlyQuantized } from './grafting.js';
import type { ModelPair } from './matching.js';
import { Noise } from './noise.js';
import { type FedModel, probed, valuesIn, withEdited } from './probing.js';

/** Each tensor is quantised alone on so many samples, to see what that does to the outputs. */
const HARM_SAMPLES = 4;
/** That loads the model once for each. Of a large model, only as many of the noisiest are tried as fit these bytes. */
const TRIED = { bytes: 8e9, least: 32 };
/** The search stops once it knows the number of tensors to within this share. */
const CLOSE_ENOUGH = 0.1;
/** A remedy of up to this many tensors is tried without each of them. */
const MOST_PRUNED = 8;

const triedCount = (model: Model) => Math.max(Math.floor(TRIED.bytes / bytesOfModel(model)), TRIED.least);

/** About how many runs it takes to rank so many tensors. */
export const rankingRuns = (model: Model, tensors: number): number =>
  HARM_SAMPLES * Math.min(tensors, triedCount(model));

export interface RemedyRequest {
  pair: ModelPair;
  errors: readonly LayerError[];
  float: FedModel;
  /** How much worse than the float model a model scores. */
  lossOf(session: Session): Promise<number>;
  allowed: number;
  onStep(): void;
}

export interface RemedyFound {
  /** The tensors that had to be float, the most harmful first. */
  tensors: string[];
  nodes: OnnxNode[];
  /** Every model that was scored, by its number of excluded nodes. */
  tried: { nodes: number; loss: number }[];
  use<T>(work: (session: Session) => Promise<T>): Promise<T>;
}

/** A noisy tensor may do no harm, as where a sigmoid flattens its errors. So they are ranked by their effect. */
async function rankByHarm({ pair, errors, float, onStep }: RemedyRequest): Promise<string[]> {
  const inputs = float.inputs.slice(0, HARM_SAMPLES);
  async function outputsOf(session: Session) {
    const all = [];
    for (const each of inputs) {
      all.push(await session.run(each));
      onStep();
    }
    return all;
  }
  const exact = await withEdited(float.model, pair.float, outputsOf);
  const noisiest = errors.toSorted((a, b) => a.channel - b.channel).map(({ tensor }) => tensor);
  const count = triedCount(float.model);
  const harms: { tensor: string; ratio: number }[] = [];
  for (const tensor of noisiest.slice(0, count)) {
    const alone = partlyQuantized(
      pair,
      pair.tensors.filter((each) => each.tensor === tensor),
    );
    const rounded = await withEdited(float.model, alone, outputsOf);
    const ratios = [...itemAt(exact, 0).keys()].map((name) => {
      const noise = new Noise([1, -1]);
      for (const [ours, theirs] of zip(exact, rounded))
        noise.add(valuesIn(probed(ours, name)), valuesIn(probed(theirs, name)), probed(ours, name).shape);
      return noise.channelRatio;
    });
    harms.push({ tensor, ratio: Math.min(...ratios) });
  }
  return [...harms.sort((a, b) => a.ratio - b.ratio).map(({ tensor }) => tensor), ...noisiest.slice(count)];
}

/** Undefined where the copy loses nothing to begin with, or too much whatever is float: then no layer explains the loss. */
export async function findRemedy(request: RemedyRequest): Promise<RemedyFound | undefined> {
  const { pair, float, lossOf, allowed } = request;
  const exclusions = new Exclusions(pair);
  const nodesFor = (tensors: readonly string[]) =>
    new Set(tensors.flatMap((tensor) => exclusions.nodesFreeing(tensor)));
  const using = <T>(nodes: ReadonlySet<OnnxNode>, work: (session: Session) => Promise<T>) =>
    withEdited(float.model, exclusions.modelWithout(nodes), work);
  const tried = new Map<string, { nodes: number; loss: number }>();
  async function suffices(tensors: readonly string[]): Promise<boolean> {
    const nodes = nodesFor(tensors);
    const key = JSON.stringify(exclusions.inOrder(nodes).map(({ outputs }) => outputs));
    const trial = tried.get(key) ?? { nodes: nodes.size, loss: await using(nodes, lossOf) };
    tried.set(key, trial);
    return trial.loss <= allowed;
  }

  if (await suffices([])) return undefined;
  const ranked = await rankByHarm(request);
  let tooFew = 0;
  let enough = 1;
  while (!(await suffices(ranked.slice(0, enough)))) {
    if (enough >= ranked.length) return undefined;
    tooFew = enough;
    enough = Math.min(2 * enough, ranked.length);
  }
  while (enough - tooFew > Math.max(1, CLOSE_ENOUGH * enough)) {
    const middle = (tooFew + enough) >> 1;
    if (await suffices(ranked.slice(0, middle))) enough = middle;
    else tooFew = middle;
  }
  let tensors = ranked.slice(0, enough);
  for (const tensor of enough <= MOST_PRUNED ? tensors.slice(0, -1).reverse() : []) {
    const others = tensors.filter((other) => other !== tensor);
    if (await suffices(others)) tensors = others;
  }
  const nodes = nodesFor(tensors);
  return {
    tensors,
    nodes: exclusions.inOrder(nodes),
    tried: [...tried.values()].sort((a, b) => a.nodes - b.nodes),
    use: (work) => using(nodes, work),
  };
}
