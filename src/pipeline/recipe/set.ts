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

/** Applies `[output.]stage.option=value` settings in order. The value `null` removes an option that cannot be null. */
export function applySettings(given: ReadonlyMap<string, Chain>, settings: readonly string[]): Map<string, Chain> {
  const chains = new Map(given);
  for (const setting of settings) {
    const place = `--set ${setting}`;
    const [, output, stageName, word, text] = /^(?:([^.=]+)\.)?([^.=]+)\.([^.=]+)=(.+)$/s.exec(setting) ?? [];
    if (!stageName || !word || !text) throw new UsageError(`${place}: expected [output.]stage.option=value.`);
    if (output && !chains.has(output)) {
      throw new UsageError(`${place}: no output "${output}" is being written. ${suggest(output, [...chains.keys()])}`);
    }
    const scope = new Map([...chains].filter(([name]) => name === (output ?? name)));
    const step = findStep(scope, stageName, place);
    const option = step.module ? word : camelCase(word);
    const replaced = step.stage.alternatives?.includes(option) ? step.stage.alternatives : [option];
    const options = Object.fromEntries(Object.entries(step.options).filter(([name]) => !replaced.includes(name)));
    const value = parseValue(text, place);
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
export function withPresets(settings: readonly string[], presets: Pipeline['presets']): string[] {
  return settings.flatMap((setting) => {
    const preset = presets && Object.hasOwn(presets, setting) ? presets[setting] : undefined;
    if (presets && !preset && setting.startsWith('processor.'))
      throw new UsageError(`--set ${setting} is not known. ${suggest(setting, Object.keys(presets))}`);
    return preset ?? setting;
  });
}
