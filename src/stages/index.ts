import { pictureStages } from './picture/index.js';
import { readStages } from './read/index.js';
import { signalStages } from './signal/index.js';
import type { AnyStage } from './stage.js';
import { valueStages } from './value/index.js';

const all = [...readStages, ...pictureStages, ...signalStages, ...valueStages] as AnyStage[];

export const builtInStages: ReadonlyMap<string, AnyStage> = new Map(all.map((stage) => [stage.name, stage]));
