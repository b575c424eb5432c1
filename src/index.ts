// Whatever is exported here is promised for good.
export { z } from 'zod';
export {
  type CalibrateOptions,
  type CalibrateResult,
  calibrate,
  type StatisticsOptions,
  type StatisticsResult,
} from './calibrate/calibrate.js';
export { type CheckOptions, type CheckResult, check } from './check/check.js';
export type { Finding } from './check/findings.js';
export { type MergeResult, merge } from './cluster/shards.js';
export { type Description, inspect } from './commands/inspect.js';
export { writeMap } from './commands/map.js';
export type { ChosenRecipe } from './commands/run/choose/choice.js';
export { type PrepareOptions, type PrepareResult, prepare } from './commands/run/index.js';
export { type ScoreOptions, type ScoreResult, score } from './commands/score/score.js';
export { type DiffOptions, type DiffResult, diff } from './diagnose/diff.js';
export { type IdentifyOptions, type IdentifyResult, identify } from './diagnose/identify/identify.js';
export { DataError, TensorprepError, UsageError } from './errors.js';
export { type VerifyOptions, type VerifyResult, verify } from './evaluate/verify.js';
export { createTransform, type Transform, type Transformed, type TransformOptions } from './pipeline/transform.js';
export { type ReportOptions, type ReportResult, report } from './report/report.js';
export type { MapOptions, MapResult } from './sources/map.js';
export { defineStage, type Role, type Stage, type StageContext } from './stages/stage.js';
export type { DType } from './tensor/dtype.js';
export type { Tensor, TensorSpec } from './tensor/tensor.js';
export type { Progress } from './workers/scheduler.js';
