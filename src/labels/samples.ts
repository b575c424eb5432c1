// The truth of each sample, wherever its label is: inside its source, on its source, or in a list of samples.

import { readFileSync } from 'node:fs';
import { DataError, within } from '../errors.js';
import type { WrittenLabel } from '../formats/written-labels.js';
import { counted } from '../wording.js';
import type { AboutLabels, LabelOptions, LabelSet, Subject } from './format.js';
import { type Meaning, meaningOf } from './meaning.js';
import type { Truth } from './truth.js';
import { kindWantedBy } from './wanted.js';

export interface WrittenSample {
  name: string;
  /** The label that the reader found inside the source. */
  written?: WrittenLabel;
}

/** All that is needed to label the samples later, in another process. */
export interface SavedLabelling extends LabelOptions {
  about: AboutLabels;
  /** What to call the labels that are written inside the sources. */
  inside?: string;
  /** Each different one of those, where the dataset takes only some of a stack's samples. */
  distinct?: WrittenLabel[];
}

export interface SampleTruths {
  /** Call it for every sample, in the dataset's order. */
  next(sample: WrittenSample, source: Subject): Truth | undefined;
  /** Throws unless there were as many samples as labels, where only their order pairs them. */
  finish(): AboutLabels;
  /** For another walk over the same samples. What their labels mean is not worked out anew. */
  again(): SampleTruths;
}

function* writtenIn(samples: Iterable<Pick<WrittenSample, 'written'>>): Generator<WrittenLabel> {
  for (const { written } of samples) if (written !== undefined) yield written;
}

function inherited({ truth }: Subject, isFirst: boolean): Truth | undefined {
  if (truth?.kind === 'events' && !isFirst) return { kind: 'events', events: [] };
  if (truth?.kind === 'mask' && truth.file === undefined)
    return { ...truth, file: within(truth.path, () => readFileSync(truth.path, 'base64')) };
  return truth;
}

/** `listed` holds labels that name samples, or that are in the samples' order. */
export function sampleTruths(
  saved: SavedLabelling,
  listed: LabelSet | undefined,
  samples: () => Iterable<Pick<WrittenSample, 'written'>>,
  known?: Meaning,
): SampleTruths {
  const { about, inside = 'the sources', distinct, classes, task } = saved;
  let meaning = known;
  let last: Subject | undefined;
  let count = 0;
  return {
    next({ name, written }, source) {
      const position = count++;
      const isFirst = source.name !== last?.name;
      last = source;
      if (listed?.inOrder) return listed.inOrder.at(source.samples?.[position] ?? position);
      if (listed) {
        const truth = listed.truthOf({ name });
        if (!truth) throw new DataError(`${listed.origin} has no label for the sample ${name}.`);
        return truth;
      }
      if (written === undefined) return inherited(source, isFirst);
      meaning ??= meaningOf(distinct ?? writtenIn(samples()), inside, { classes, wanted: kindWantedBy(task) });
      const { truthOf } = meaning;
      return within(name, () => truthOf(written));
    },
    again: () => sampleTruths(saved, listed, samples, meaning),
    finish() {
      const total = last?.stackSize ?? count;
      if (listed?.inOrder && listed.inOrder.count !== total)
        throw new DataError(
          `${listed.origin} holds ${counted(listed.inOrder.count, 'label')} and no names, and there are ${counted(total, 'sample')}.`,
        );
      if (!meaning) return about;
      return {
        kind: meaning.kind,
        classes: meaning.classes,
        classOrigin: about.classOrigin,
        warnings: meaning.warnings,
      };
    },
  };
}
