// A list of classes among ONNX's properties. There is no standard key, so each exporter has its own.
import type { Port } from '../model.js';
import { alphabetClaims, type Claims, classNames } from './claims.js';
import { pythonLiteral } from './ultralytics.js';

/** `character` is RapidAI's. */
const KEYS = ['names', 'id2label', 'class_names', 'classes', 'labels', 'character'];

/** JSON or a Python literal is a list for sure. Plain text is one only if an output has a score for each name. */
function listIn(text: string, outputs: readonly Port[]): string[] | undefined {
  const literal = /^\s*[[{(]/.test(text) ? classNames(pythonLiteral(text)) : undefined;
  if (literal) return literal;
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
  const names = lines.length > 1 ? lines : text.split(',').map((name) => name.trim());
  return names.length > 1 && outputs.some(({ shape }) => shape?.slice(1).includes(names.length)) ? names : undefined;
}

export function classList(properties: Record<string, string>, outputs: readonly Port[]): Claims {
  const alphabet = alphabetClaims(properties.character?.replace(/\r?\n$/, '').split(/\r?\n/), outputs);
  if (alphabet) return alphabet;
  return { classes: KEYS.map((key) => listIn(properties[key] ?? '', outputs)).find(Boolean) };
}
