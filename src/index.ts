// Whatever is exported here is promised for good.

import { calibrate as calibrateCall } from './calibrate/calibrate.js';
import { releasing } from './calls.js';
import { merge as mergeCall } from './cluster/shards.js';
import { chooseRecipe as chooseRecipeCall } from './commands/choose.js';
import { inspect as inspectCall } from './commands/inspect.js';
import { writeMap as writeMapCall } from './commands/map.js';
import { prepare as prepareCall } from './commands/run/run.js';
import { score as scoreCall } from './commands/score/score.js';
import { verify as verifyCall } from './commands/verify.js';
import { identify as identifyCall } from './diagnose/identify/identify.js';
import { report as reportCall } from './report/report.js';

export { z } from 'zod';
export type { CalibrateOptions, CalibrateResult, StatisticsOptions, StatisticsResult } from './calibrate/calibrate.js';
export { type CheckOptions, type CheckResult, check } from './check/check.js';
export type { Finding } from './check/findings.js';
export type { ChosenRecipe } from './choose/request.js';
export type { MergeResult } from './cluster/shards.js';
export type { ChooseOptions } from './commands/choose.js';
export type { Description } from './commands/inspect.js';
export type { PrepareOptions, PrepareResult } from './commands/run/options.js';
export type { ScoreOptions, ScoreResult } from './commands/score/score.js';
export type { VerifyOptions } from './commands/verify.js';
export { type DiffOptions, type DiffResult, diff } from './diagnose/diff.js';
export type { IdentifyOptions, IdentifyResult } from './diagnose/identify/identify.js';
export { DataError, TensorprepError, UsageError } from './errors.js';
export type { VerifyResult } from './evaluate/verify.js';
export { createTransform, type Transform, type Transformed, type TransformOptions } from './pipeline/transform.js';
export type { ReportOptions, ReportResult } from './report/report.js';
export type { MapOptions, MapResult } from './sources/map.js';
export { defineStage, type Role, type Stage, type StageContext } from './stages/stage.js';
export type { DType } from './tensor/dtype.js';
export type { Tensor, TensorSpec } from './tensor/tensor.js';
export type { Progress } from './workers/scheduler.js';

export const calibrate = releasing(calibrateCall);
export const chooseRecipe = releasing(chooseRecipeCall);
export const identify = releasing(identifyCall);
export const inspect = releasing(inspectCall);
export const merge = releasing(mergeCall);
export const prepare = releasing(prepareCall);
export const report = releasing(reportCall);
export const score = releasing(scoreCall);
export const verify = releasing(verifyCall);
export const writeMap = releasing(writeMapCall);
