import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { within } from '../../errors.js';
import { wfdbEvents } from '../../formats/wfdb-annotations.js';
import { readClassNames } from '../class-list.js';
import { companionFinder } from '../companions.js';
import type { LabelFormat } from '../format.js';

/** The usual annotators, the reference one first. */
const ANNOTATORS = ['.atr', '.qrs', '.ecg', '.ann', '.st', '.apn'];

/** PhysioNet's annotations, such as 100.atr, or a folder of them. Each is named after its record. */
export const wfdb: LabelFormat = {
  name: "WFDB's annotations",
  read({ path, contents, all, classes }) {
    const candidates = contents ?? [basename(path)];
    const annotator = ANNOTATORS.find((extension) => candidates.some((name) => name.endsWith(extension)));
    if (!annotator) return undefined;
    const files = candidates.filter((name) => name.endsWith(annotator));
    const fileOf = companionFinder(files, { path: contents ? path : dirname(path), all });
    // A file may mark both beats and rhythms, whose names start with a bracket.
    const rhythms = classes !== undefined && readClassNames(classes).every((name) => name.startsWith('('));
    return {
      kind: 'events',
      origin: `the annotations in ${path}`,
      warnings: [],
      advice: `Each record needs a ${annotator} file of its own name.`,
      names: () => files,
      truthOf(subject) {
        const found = fileOf(subject);
        if (!found) return undefined;
        const file = join(contents ? path : dirname(path), found);
        const events = within(file, () => wfdbEvents(readFileSync(file), rhythms));
        return { kind: 'events', events, annotations: true };
      },
    };
  },
};
