// Which of a call's models --layers examines. It is settled before any sample is run.
import { DataError, UsageError } from '../../errors.js';
import { byPrecision } from '../../evaluate/original.js';
import type { Model } from '../../models/model.js';
import { OnnxEditor } from '../../models/onnx/editor.js';
import { type ModelPair, matchModels } from './matching.js';

const DYNAMIC = /^(DynamicQuantize|ConvInteger$|MatMulInteger|MatMulNBits$)/;

export interface LayerSubjects {
  float: Model;
  /** Absent where a float model is examined for float16. */
  quantized?: { model: Model; pair: ModelPair };
}

function pairOf(float: Model, quantized: Model): ModelPair {
  const pair = matchModels(new OnnxEditor(float.path), new OnnxEditor(quantized.path));
  const dynamic = pair.quantized.nodes.find(({ operator }) => DYNAMIC.test(operator));
  if (dynamic)
    throw new DataError(
      `--layers needs a model that is quantised statically, in QDQ or QOperator form, and ${quantized.path} has ${dynamic.operator}.`,
    );
  if (pair.unmatched.length >= pair.tensors.length)
    throw new DataError([
      `--layers finds only ${pair.tensors.length} of the ${pair.tensors.length + pair.unmatched.length} quantised tensors of ${quantized.path} in ${float.path}.`,
      'Give the float model that the quantiser was given.',
    ]);
  return pair;
}

/** The first float ONNX model and the first quantised one, whichever of --model and --against names them. */
export function readSubjects(main: Model, against: readonly string[]): LayerSubjects {
  const models = byPrecision(main, against);
  const float = models.find(({ model, bits }) => bits > 8 && model.format === 'onnx')?.model;
  const quantized = models.find(({ bits }) => bits === 8)?.model;
  const foreign = [quantized, float ?? models[0]?.model].find((model) => model && model.format !== 'onnx');
  if (foreign) throw new UsageError(`--layers looks inside ONNX models only, and ${foreign.path} is not one.`);
  if (!float)
    throw new UsageError(`--layers needs the float model that ${main.path} was made from. Give it with --against.`);
  return { float, quantized: quantized && { model: quantized, pair: pairOf(float, quantized) } };
}
