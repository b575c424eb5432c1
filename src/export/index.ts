import { suggest, UsageError } from '../errors.js';
import { aipp } from './aipp.js';
import { c } from './c/header.js';
import type { ExportForm } from './form.js';
import { onnx } from './onnx/model.js';
import { python } from './python/module.js';
import { rknn } from './rknn.js';

const all = [python, c, onnx, aipp, rknn];

export type FormName = (typeof all)[number]['name'];

export const exportForms: readonly ExportForm[] = all;

export function formNamed(name: string): ExportForm {
  const form = exportForms.find((each) => each.name === name);
  if (form) return form;
  const names = exportForms.map((each) => each.name);
  throw new UsageError(`unknown form "${name}" for --to. ${suggest(name, names)}`);
}
