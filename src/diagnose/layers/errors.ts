// Each quantised tensor's own error, and the error that has built up by then.
import { DataError } from '../../errors.js';
import { itemAt, zip } from '../../lists.js';
import { type OnnxEditor, type OnnxNode, onnxNode } from '../../models/onnx/editor.js';
import type { Batch } from '../../runtimes/index.js';
import { formatShape } from '../../tensor/tensor.js';
import { Graft, linearNode } from './grafting.js';
import type { MatchedTensor, ModelPair } from './matching.js';
import { type ErrorCause, HEALTHY_DECIBELS, Noise } from './noise.js';
import { expose, type FedModel, inGroups, probed, valuesIn, withEdited } from './probing.js';

/** These only move or choose values, so they add no error where their output keeps their input's scale. */
const MOVING = /^(Reshape|Transpose|Squeeze|Unsqueeze|Flatten|MaxPool|Slice|Split|Gather|GatherElements|Pad|TopK)$/;
const AVERAGING = /^(Resize|Upsample|AveragePool)$/;

export interface LayerError {
  /** Its name in the float model. */
  tensor: string;
  /** The node that makes it or, for weights and the model's inputs, that first takes it. */
  node: string;
  operator: string;
  kind: 'activation' | 'weight';
  /** Its place along the network, from 0. */
  position: number;
  /** The signal-to-noise ratio in decibels that quantising this tensor alone leaves. */
  own: number;
  /** `own` for the median channel, where that is lower. */
  channel: number;
  /** The ratio of the float model's tensor to its difference from the quantised model's. */
  accumulated: number;
  cause: ErrorCause;
}

export interface FedPair {
  float: FedModel;
  quantized: FedModel;
}

function channelAxesOf({ kind, node }: MatchedTensor): number[] {
  if (node?.operator === 'Conv') return [kind === 'weight' ? 0 : 1];
  if (node?.operator === 'ConvTranspose') return [1];
  return [kind === 'weight' ? 0 : 1, -1];
}

/** Exposes a tensor as the network goes on to see it. */
function exposeClipped(editor: OnnxEditor, tensor: string, clipping: OnnxNode | undefined): string {
  if (!clipping) return expose(editor, tensor);
  const name = editor.newName(`${tensor}_clipped`);
  editor.nodes.push({ ...clipping, name, inputs: clipping.inputs.with(0, tensor), outputs: [name] });
  return expose(editor, name);
}

/**
 * The own error comes from rounding the float model's tensor. The quantised model's tensor before its rounding would not
 * do: where a ReLU has been dropped, that still has its negative values.
 */
function probesOf(matched: MatchedTensor, graft: Graft, quantized: OnnxEditor) {
  const { tensor, quantizer, clippedBy } = matched;
  const rounded = graft.editor.newName(`${tensor}_rounded`);
  graft.editor.nodes.push(...graft.quantizing(matched, tensor, rounded));
  const real = quantized.newName(`${quantizer.stored}_real`);
  const dequantizing = onnxNode('DequantizeLinear', [quantizer.stored, ...quantizer.parameters], [real]);
  quantized.nodes.push(linearNode(quantized, 0, { ...dequantizing, rest: quantizer.dequantize }));
  return {
    matched,
    exact: exposeClipped(graft.editor, tensor, clippedBy?.float),
    rounded: exposeClipped(graft.editor, rounded, clippedBy?.float),
    actual: exposeClipped(quantized, real, clippedBy?.quantized),
    scale: expose(quantized, itemAt(quantizer.parameters, 0)),
    own: new Noise(channelAxesOf(matched)),
    accumulated: new Noise(),
    scales: [] as number[],
  };
}

type Probes = ReturnType<typeof probesOf>;

function measure(probes: Probes, ours: ReadonlyMap<string, Batch>, theirs: ReadonlyMap<string, Batch>): void {
  const exact = probed(ours, probes.exact);
  const actual = probed(theirs, probes.actual);
  if (actual.data.length !== exact.data.length)
    throw new DataError(
      `--layers: "${probes.matched.tensor}" is ${formatShape(exact.shape)} in the float model and ${formatShape(actual.shape)} in the quantised one, so the one was not made from the other.`,
    );
  probes.scales = [...valuesIn(probed(theirs, probes.scale))];
  const step = probes.scales.reduce((largest, scale) => Math.max(largest, scale));
  probes.own.add(valuesIn(exact), valuesIn(probed(ours, probes.rounded)), exact.shape, step);
  probes.accumulated.add(valuesIn(exact), valuesIn(actual), exact.shape);
}

/** A tensor that was handed its input's scale would only repeat that tensor's fault, and could even rank before it. */
function withoutHeirs(all: readonly Probes[]): Probes[] {
  const byTensor = new Map(all.map((probes) => [probes.matched.tensor, probes]));
  return all.filter(({ matched: { node, kind }, scales }) => {
    const source = kind === 'activation' && node && byTensor.get(node.inputs[0] ?? '');
    if (!source || source.matched.node === node || source.scales.join() !== scales.join()) return true;
    return !MOVING.test(node.operator) && !(AVERAGING.test(node.operator) && source.own.ratio < HEALTHY_DECIBELS);
  });
}

/** The worst own error comes first. Biases are left out: in 32 bits they are finer than the outputs that they are added to. */
export async function measureErrors(
  pair: ModelPair,
  { float, quantized }: FedPair,
  onStep: () => void,
  mostValues?: number,
): Promise<LayerError[]> {
  const ofKind = (wanted: MatchedTensor['kind']) => pair.tensors.filter(({ kind }) => kind === wanted);
  const measured = new Map<MatchedTensor, Probes>();
  for (const kind of ['weight', 'activation'] as const) {
    const samples = zip(float.inputs, quantized.inputs).slice(0, kind === 'weight' ? 1 : undefined);
    for (const group of await inGroups(float, pair.float, ofKind(kind), mostValues)) {
      const graft = new Graft(pair);
      const editor = pair.quantized.copy();
      const all = group.map((matched) => probesOf(matched, graft, editor));
      await withEdited(float.model, graft.editor, (ours) =>
        withEdited(quantized.model, editor, async (theirs) => {
          for (const [floatInputs, quantizedInputs] of samples) {
            const exact = await ours.run(floatInputs);
            const actual = await theirs.run(quantizedInputs);
            for (const probes of all) measure(probes, exact, actual);
            onStep();
          }
        }),
      );
      for (const probes of all) measured.set(probes.matched, probes);
    }
  }
  return withoutHeirs(pair.tensors.flatMap((matched) => measured.get(matched) ?? []))
    .map(({ matched: { tensor, node, kind }, own, accumulated, scales }, position): LayerError => {
      return {
        tensor,
        node: node?.name ?? '',
        operator: node?.operator ?? '',
        kind: kind === 'activation' ? kind : 'weight',
        position,
        own: own.ratio,
        channel: own.channelRatio,
        accumulated: accumulated.ratio,
        cause: own.causeGiven(scales.length === 1),
      };
    })
    .sort((a, b) => a.own - b.own);
}
