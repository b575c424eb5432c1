// What is known of each kind of truth without its task. Tasks lie above labels, so they are named here.
import { suggest, UsageError } from '../errors.js';
import type { Truth } from './truth.js';

interface TruthKind<Kind extends Truth> {
  /** What such labels are, as in "the labels are boxes". */
  words: string;
  /** The tasks whose --task asks for it, the usual one first. The tasks' contract suite holds this true. */
  tasks: string[];
  /** Gives its classes other numbers. Undefined where that cannot be done. */
  renumber(truth: Kind, labelOf: (label: number) => number): Kind | undefined;
}

export const truthKinds: { [Kind in Truth as Kind['kind']]: TruthKind<Kind> } = {
  class: {
    words: 'classes',
    tasks: ['classification', 'anomaly', 'embedding'],
    renumber: (truth, labelOf) => ({ ...truth, label: labelOf(truth.label) }),
  },
  values: { words: 'numbers', tasks: ['regression'], renumber: (truth) => truth },
  tags: {
    words: 'tags',
    tasks: ['multi-label'],
    renumber: (truth, labelOf) => ({ ...truth, labels: truth.labels.map(labelOf) }),
  },
  text: { words: 'transcripts', tasks: ['text'], renumber: (truth) => truth },
  picture: { words: 'pictures', tasks: ['restoration'], renumber: (truth) => truth },
  boxes: {
    words: 'boxes',
    tasks: ['detection', 'instances', 'keypoints'],
    renumber: (truth, labelOf) => ({
      ...truth,
      boxes: truth.boxes.map((box) => ({ ...box, label: labelOf(box.label) })),
    }),
  },
  // A mask's classes are in its file.
  mask: { words: 'masks', tasks: ['segmentation'], renumber: () => undefined },
  events: { words: 'arrivals', tasks: ['picks'], renumber: (truth) => truth },
};

export const kindOfTruth = (truth: Truth): TruthKind<Truth> => truthKinds[truth.kind];

/** Throws for a task that does not exist. */
export function kindWantedBy(task: string | undefined): Truth['kind'] | undefined {
  if (task === undefined) return undefined;
  const kinds = Object.keys(truthKinds) as Truth['kind'][];
  const wanted = kinds.find((kind) => truthKinds[kind].tasks.includes(task));
  if (wanted) return wanted;
  const known = kinds.flatMap((kind) => truthKinds[kind].tasks);
  throw new UsageError(`unknown --task "${task}". ${suggest(task, known)}`);
}

export const taskWanting = (kind: Truth['kind'] | undefined): string | undefined => kind && truthKinds[kind].tasks[0];
