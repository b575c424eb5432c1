import { isDeepStrictEqual } from 'node:util';
import { parse } from 'yaml';
import * as z from 'zod';
import { suggest, UsageError } from '../../errors.js';
import { type Chain, optionsOf, type Pipeline, type Step } from './pipeline.js';

/** YAML, except that a list needs no brackets: `mean=1,2,3`. */
export function parseValue(text: string, place: string): unknown {
  try {
    return parse(text.includes(',') && !/^\s*[[{"']/.test(text) ? `[${text}]` : text);
  } catch (cause) {
    throw new UsageError(`${place}: cannot read the value ${text}.`, { cause });
  }
}

/** An option may be written as a flag is: `short-side` for `shortSide`. */
export const camelCase = (word: string): string => word.replace(/-(\w)/g, (_, letter) => letter.toUpperCase());

/** One change to one option of a stage, or to one setting of a task. */
export interface Setting {
  /** Absent where it applies to every output. */
  output?: string;
  /** The stage's or the task's name. */
  owner: string;
  option: string;
  value: unknown;
  /** As `--set` takes it. */
  text: string;
}

/** Values by their stage or task, and then by their option, as in `{ fit: { mode: 'stretch' } }`. */
export type SettingValues = Readonly<Record<string, Readonly<Record<string, unknown>>>>;

export type GivenSettings = readonly string[] | SettingValues;

function parseSetting(text: string): Setting {
  const [, output, owner, option, value] = /^(?:([^.=]+)\.)?([^.=]+)\.([^.=]+)=(.+)$/s.exec(text) ?? [];
  if (!owner || !option || !value) throw new UsageError(`--set ${text}: expected [output.]stage.option=value.`);
  return { output, owner, option, value: parseValue(value, `--set ${text}`), text };
}

/** The shortest text that `parseValue` reads as this value. A list of one is that one. */
function valueText(value: unknown): string {
  const plain = String(value);
  const isPlain = /^[\w.,-]+$/.test(plain) && isDeepStrictEqual([parseValue(plain, '')].flat(), [value].flat());
  return isPlain ? plain : JSON.stringify(value);
}

export const settingsFrom = (values: SettingValues): Setting[] =>
  Object.entries(values).flatMap(([owner, options]) =>
    Object.entries(options)
      .filter(([, value]) => value !== undefined)
      .map(([option, value]) => ({ owner, option, value, text: `${owner}.${option}=${valueText(value)}` })),
  );

const isList = (given: GivenSettings): given is readonly string[] => Array.isArray(given);

export const parseSettings = (given: GivenSettings = []): Setting[] =>
  isList(given) ? given.map(parseSetting) : settingsFrom(given);

export const settingTexts = (given: GivenSettings = []): readonly string[] =>
  isList(given) ? given : settingsFrom(given).map(({ text }) => text);

/** Whether null is a value of its own for this option, as librosa's None is. */
const takesNull = ({ module, stage }: Step, option: string): boolean =>
  !module && stage.options instanceof z.ZodObject && Boolean(stage.options.shape[option]?.safeParse(null).success);

function findStep(chains: ReadonlyMap<string, Chain>, stageName: string, place: string): Step {
  const steps = [...new Set([...chains.values()].flat())];
  const matches = steps.filter(({ stage }) => stage.name === stageName);
  const [match] = matches;
  if (!match) {
    const names = [...new Set(steps.map(({ stage }) => stage.name))];
    throw new UsageError(`${place}: the pipeline has no stage "${stageName}". ${suggest(stageName, names)}`);
  }
  if (matches.length > 1) {
    const separable = [...chains].find(([, chain]) => chain.filter((step) => matches.includes(step)).length === 1);
    throw new UsageError([
      `${place} matches ${matches.length} stages: ${matches.map((step) => step.place).join(', ')}.`,
      separable
        ? `Put the output first, as in --set ${separable[0]}.${stageName}...`
        : 'Write the pipeline with --save-pipeline, and change the one that you mean there.',
    ]);
  }
  return match;
}

/** Applies settings in order. The value `null` removes an option that cannot be null. */
export function applySettings(given: ReadonlyMap<string, Chain>, settings: readonly Setting[]): Map<string, Chain> {
  const chains = new Map(given);
  for (const { output, owner, option: word, value, text } of settings) {
    const place = `--set ${text}`;
    if (output && !chains.has(output)) {
      throw new UsageError(`${place}: no output "${output}" is being written. ${suggest(output, [...chains.keys()])}`);
    }
    const scope = new Map([...chains].filter(([name]) => name === (output ?? name)));
    const step = findStep(scope, owner, place);
    const option = step.module ? word : camelCase(word);
    const replaced = step.stage.alternatives?.includes(option) ? step.stage.alternatives : [option];
    const options = Object.fromEntries(Object.entries(step.options).filter(([name]) => !replaced.includes(name)));
    if (value !== null || takesNull(step, option)) options[option] = value;
    const changed: Step = {
      ...step,
      options: step.stage.inline?.(options, '.') ?? options,
      pinned: [...step.pinned, option],
      place: step.pinned.length > 0 ? `${step.place} ${place}` : `${step.place} with ${place}`,
    };
    for (const [name, chain] of scope)
      chains.set(
        name,
        chain.map((each) => (each === step ? changed : each)),
      );
  }
  // Checked last, because two settings may be valid only together.
  for (const step of [...chains.values()].flat()) optionsOf(step);
  return chains;
}

/** Replaces each setting that is one of a processor's presets with the settings that it stands for. */
export function withPresets(settings: readonly Setting[], presets: Pipeline['presets']): Setting[] {
  return settings.flatMap((setting) => {
    const preset = presets && Object.hasOwn(presets, setting.text) && presets[setting.text];
    if (preset) return preset.map(parseSetting);
    if (!presets || setting.owner !== 'processor') return setting;
    throw new UsageError(`--set ${setting.text} is not known. ${suggest(setting.text, Object.keys(presets))}`);
  });
}
