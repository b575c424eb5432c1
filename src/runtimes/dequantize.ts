import type { Port, PortQuantization } from '../models/model.js';
import { isFloat } from '../tensor/dtype.js';
import { dequantized } from '../tensor/tensor.js';
import type { Batch } from './runtime.js';

function dequantize(output: Batch, quantization: PortQuantization, port: Port): Batch {
  // Counted from the end, the axis is the same for a batch and for one sample of it.
  const scaledAxis = (quantization.axis ?? 0) + output.shape.length - (port.shape?.length ?? 0);
  const axes = output.shape.map((_, axis) => (axis === scaledAxis ? 'channel' : `axis${axis}`));
  const { dtype, shape, data } = dequantized({ ...output, axes }, quantization);
  return { dtype, shape, data };
}

/** Turns the integer outputs that have a scale into real values. The other outputs stay as they are. */
export function dequantizeOutputs(
  outputs: ReadonlyMap<string, Batch>,
  ports: readonly Port[],
): ReadonlyMap<string, Batch> {
  if (!ports.some(({ quantization }) => quantization)) return outputs;
  return new Map(
    [...outputs].map(([name, output]) => {
      const port = ports.find((each) => each.name === name);
      return [
        name,
        port?.quantization && !isFloat(output.dtype) ? dequantize(output, port.quantization, port) : output,
      ];
    }),
  );
}
