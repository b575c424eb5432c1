// The tasks' settings, from a pipeline's `scoring` and from --set.

import { suggest, UsageError } from '../errors.js';
import { camelCase, parseValue } from '../pipeline/recipe/set.js';
import { tasks } from './index.js';
import type { Task } from './task.js';

/** Values keyed by the task's name, and then by the setting's name. */
export type Settings = Readonly<Record<string, Readonly<Record<string, unknown>>>>;

const SETTING = /^([^.=]+)\.([^.=]+)=(.+)$/s;

/** Whether a --set is addressed to a task. In `run`, a stage or output among `taken` wins over a task of its name. */
export function isTaskSetting(setting: string, taken: readonly string[] = []): boolean {
  const [owner = ''] = setting.split('.');
  return !taken.includes(owner) && tasks.some(({ name }) => name === owner);
}

/** Whether a `task.setting=value` reaches this task. */
export const isSettingOf = (task: string | null, setting: string): boolean =>
  [task, tasks.find(({ name }) => name === task)?.basedOn].includes(setting.split('.')[0]);

export function taskNamed(name: string, place: string): Task {
  const names = tasks.map((task) => task.name);
  const task = tasks[names.indexOf(name)];
  if (!task) throw new UsageError(`${place}: there is no task "${name}". ${suggest(name, names)}`);
  return task;
}

function check(task: Task, key: string, value: unknown, place: string): void {
  const schema = Object.hasOwn(task.settings.shape, key) && task.settings.shape[key];
  if (!schema)
    throw new UsageError(
      `${place}: ${task.name} has no setting "${key}". ${suggest(key, Object.keys(task.settings.shape))}`,
    );
  const [issue] = schema.safeParse(value).error?.issues ?? [];
  if (issue) throw new UsageError(`${place}: ${issue.message.replace(/^Invalid \w+: /, '')}.`);
}

/** Checks the pipeline's settings and lays each `task.setting=value` over them. */
export function readSettings(set: readonly string[] = [], stated: Settings = {}): Settings {
  const settings: Record<string, Record<string, unknown>> = {};
  function put(name: string, key: string, value: unknown, place: string): void {
    check(taskNamed(name, place), key, value, place);
    settings[name] = { ...settings[name], [key]: value };
  }
  for (const [name, values] of Object.entries(stated))
    for (const [key, value] of Object.entries(values)) put(name, key, value, `the pipeline's scoring.${name}.${key}`);
  for (const setting of set) {
    const [, name, word, text] = SETTING.exec(setting) ?? [];
    if (!name || !word || !text) throw new UsageError(`--set ${setting}: expected task.setting=value.`);
    const place = `--set ${setting}`;
    put(name, camelCase(word), parseValue(text, place), place);
  }
  return settings;
}
