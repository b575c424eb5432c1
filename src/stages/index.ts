import { pictureStages } from './picture/index.js';
import { readStages } from './read/index.js';
import type { Reader } from './read/reader.js';
import { signalStages } from './signal/index.js';
import type { RecordingStage, WindowStage } from './signal/recording-stage.js';
import type { BuiltInStage } from './stage.js';
import { valueStages } from './value/index.js';

export type AnyStage = Reader | RecordingStage | WindowStage | BuiltInStage;

const all = [...readStages, ...pictureStages, ...signalStages, ...valueStages] as AnyStage[];

export const builtInStages: ReadonlyMap<string, AnyStage> = new Map(all.map((stage) => [stage.name, stage]));
