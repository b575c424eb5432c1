// The recipes that could have given a geometry, as a pipeline file would list their stages.
import { resizeMethods } from '../../kernels/resample.js';
import type { Planes } from '../tensor-files.js';
import type { Geometry } from './geometry.js';

export type Entry = Record<string, object>;

const ROUNDINGS = ['floor', 'half-even'];
const FILLS = [114, 0, 128, 127, 255];

const resamplers: object[] = [
  ...resizeMethods.map((method) => ({ method })),
  // Pillow 13 gives other bytes only for some pictures. It comes last, so that it wins only where those show it.
  ...resizeMethods.filter((method) => /^pillow-(?!nearest)/.test(method)).map((method) => ({ method, pillow: 13 })),
];

/** The ways to crop the picture before it is stretched to the tensor's size. Undefined if the geometry does otherwise. */
function cropsOf(geometry: Geometry, { height, width }: Planes): Entry[][] | undefined {
  if (geometry.kind === 'fraction') return [[{ 'center-crop': { fraction: geometry.share } }]];
  if (geometry.kind === 'square')
    return [...ROUNDINGS, 'ceil'].map((rounding) => [{ 'center-crop': { square: geometry.share, rounding } }]);
  return geometry.kind === 'size' && geometry.size.height === height && geometry.size.width === width
    ? [[]]
    : undefined;
}

function resizings(geometry: Geometry, tensor: Planes, resampler: object): Entry[][] {
  const size = [tensor.height, tensor.width];
  const crops = cropsOf(geometry, tensor);
  if (crops) return crops.map((crop) => [...crop, { resize: { size, ...resampler } }]);
  const thenCropped = (target: object) =>
    ROUNDINGS.map((rounding): Entry[] => [
      { resize: { ...target, ...resampler } },
      { 'center-crop': { size, rounding } },
    ]);
  if (geometry.kind === 'shortSide') return thenCropped({ shortSide: geometry.length });
  if (geometry.kind === 'size') return thenCropped({ size: [geometry.size.height, geometry.size.width] });
  if (geometry.kind === 'cover') return ROUNDINGS.map((rounding) => [{ fit: { size, ...resampler, rounding } }]);
  return FILLS.map((fill) => [{ fit: { size, ...resampler, mode: 'letterbox', fill } }]);
}

const colourings = ({ planes }: Planes): Entry[][] =>
  planes.length > 1
    ? [[], [{ color: { order: 'bgr' } }]]
    : ['pillow', 'opencv'].map((like) => [{ grayscale: { like } }]);

/** Recipes that give 8-bit pixels. Grey may be taken before or after the resize, which rounds differently. */
export const pixelRecipes = (geometry: Geometry, tensor: Planes): Entry[][] =>
  resamplers
    .flatMap((resampler) => resizings(geometry, tensor, resampler))
    .flatMap((stages) =>
      colourings(tensor).flatMap((colour) => [
        ...(tensor.planes.length > 1 ? [] : [[...colour, ...stages]]),
        [...stages, ...colour],
      ]),
    );

/** Recipes that resize in float, which is their last stage. */
export const floatRecipes = (geometry: Geometry, tensor: Planes): Entry[][] =>
  (cropsOf(geometry, tensor) ?? []).flatMap((crop) =>
    colourings(tensor).flatMap((colour) =>
      [{ like: 'torch' }, { like: 'opencv' }, { like: 'torch', antialias: true }].map((options) => [
        ...crop,
        ...colour,
        { interpolate: { size: [tensor.height, tensor.width], ...options } },
      ]),
    ),
  );
