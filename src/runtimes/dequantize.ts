import type { Port, PortQuantization } from '../models/model.js';
import { isFloat, toNumbers } from '../tensor/dtype.js';
import { elementCount, forChannel } from '../tensor/tensor.js';
import type { Batch } from './runtime.js';

function dequantize(
  { dtype, shape, data }: Batch,
  { scale, zeroPoint, axis = 0 }: PortQuantization,
  port: Port,
): Batch {
  // Counted from the end, the axis is the same for a batch and for one sample of it.
  const run = elementCount(shape.slice(axis - (port.shape?.length ?? 0)).slice(1));
  const values = Float32Array.from(toNumbers(data, dtype), (level, i) => {
    const channel = Math.floor(i / run) % scale.length;
    return (level - forChannel(zeroPoint, channel)) * forChannel(scale, channel);
  });
  return { dtype: 'float32', shape, data: values };
}

/** Turns the integer outputs that have a scale into real values. The other outputs stay as they are. */
export function dequantizeOutputs(outputs: ReadonlyMap<string, Batch>, ports: readonly Port[]): Map<string, Batch> {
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
