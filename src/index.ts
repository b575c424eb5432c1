// Whatever is exported here is promised for good.
export { z } from 'zod';
export { type CalibrateOptions, type CalibrateResult, calibrate } from './calibrate/calibrate.js';
export type { MapOptions, MapResult } from './datasets/map.js';
export { DataError, TensorprepError, UsageError } from './errors.js';
export { type Description, inspect } from './inspect.js';
export { writeMap } from './map.js';
export { createTransform, type Transform, type Transformed, type TransformOptions } from './pipeline/transform.js';
export { type PrepareOptions, type PrepareResult, prepare } from './run/prepare.js';
export type { Progress } from './run/scheduler.js';
export { defineStage, type Stage, type StageContext } from './stages/stage.js';
export type { DType } from './tensor/dtype.js';
export type { Tensor, TensorSpec } from './tensor/tensor.js';
export { type CheckOptions, type CheckResult, check } from './verify/check/check.js';
export type { Finding } from './verify/check/findings.js';
export { type VerifyOptions, type VerifyResult, verify } from './verify/verify.js';
