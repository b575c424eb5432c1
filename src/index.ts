// Whatever is exported here is promised for good.
export { z } from 'zod';
export {
  type CalibrateOptions,
  type CalibrateResult,
  calibrate,
  type StatisticsOptions,
  type StatisticsResult,
} from './calibrate/calibrate.js';
export { type MergeResult, merge } from './cluster/shards.js';
export { type DiffOptions, type DiffResult, diff } from './diagnose/diff.js';
export { type IdentifyOptions, type IdentifyResult, identify } from './diagnose/identify/identify.js';
export { type ReportOptions, type ReportResult, report } from './diagnose/report/report.js';
export { type ScoreOptions, type ScoreResult, score } from './diagnose/score.js';
export { DataError, TensorprepError, UsageError } from './errors.js';
export { type Description, inspect } from './inspect.js';
export { writeMap } from './map.js';
export { createTransform, type Transform, type Transformed, type TransformOptions } from './pipeline/transform.js';
export type { ChosenRecipe } from './prepare/choose/choice.js';
export { type PrepareOptions, type PrepareResult, prepare } from './prepare/index.js';
export type { Progress } from './run/scheduler.js';
export type { MapOptions, MapResult } from './sources/map.js';
export { defineStage, type Role, type Stage, type StageContext } from './stages/stage.js';
export type { DType } from './tensor/dtype.js';
export type { Tensor, TensorSpec } from './tensor/tensor.js';
export { type CheckOptions, type CheckResult, check } from './verify/check/check.js';
export type { Finding } from './verify/check/findings.js';
export { type VerifyOptions, type VerifyResult, verify } from './verify/verify.js';
