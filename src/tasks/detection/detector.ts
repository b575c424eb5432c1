// From one picture's outputs to its detections in the source picture: decoding, suppression and mapping back.
import { DataError } from '../../errors.js';
import { said } from '../figures.js';
import { turnedBox, turnedSize } from '../orientation.js';
import { describeOutputs, type Outputs } from '../outputs.js';
import type { Fit } from '../placement.js';
import type { Sample } from '../task.js';
import { clipped, type Detection, suppress } from './boxes.js';
import type { Decoded, DetectionRules, Head } from './heads/head.js';
import { locate } from './locate.js';
import { inputFor } from './reading.js';
import type { DetectorSettings } from './settings.js';

const NO_EXTRAS: readonly number[] = [];

export interface KeptBoxes {
  kept: Detection[];
  units: Decoded['units'];
}

export class Detector {
  readonly rules: DetectionRules;

  /** `isSaved` says that the boxes must be placed exactly even without labels. */
  constructor(
    readonly head: Head,
    { score, iou, limit, everyClass, acrossClasses, clip }: DetectorSettings,
    private readonly isSaved: boolean,
  ) {
    const given = Object.entries({ score, iou, limit, everyClass, acrossClasses, clip });
    this.rules = { ...head.rules, ...Object.fromEntries(given.filter(([, value]) => value !== undefined)) };
  }

  /** The boxes that suppression leaves, in the head's own coordinates. */
  find(sample: Sample, outputs: Outputs): KeptBoxes {
    const { head, rules } = this;
    const decoded = head.decode(outputs, inputFor(sample, outputs), rules);
    if (!decoded)
      throw new DataError(
        `the result for ${sample.name} is ${describeOutputs(outputs)}, which the head ${head.name} cannot read.`,
      );
    const { candidates, units, detailsOf } = decoded;
    const kept = suppress(candidates, rules).map(({ box, score, index, row }) => {
      const { extras = NO_EXTRAS, cell } = detailsOf?.(row) ?? {};
      return { box, score, index, row, extras, cell };
    });
    return { kept, units };
  }

  /** `turn` lays the labels on the decoded picture. Boxes that another program has finished lie as the labels do. */
  place(sample: Sample, { kept, units }: KeptBoxes, turn = 1) {
    const { head, rules } = this;
    const exact = Boolean(sample.truth) || this.isSaved;
    function placedWith(fit: Fit, labelOf?: (index: number) => number | undefined): Detection[] {
      const { size, toSource } = locate(sample, units, fit, exact);
      // Not a spread, which is several times slower, and there are up to hundreds of these in each picture.
      return kept.map(({ box: own, score, index, row, extras, cell }) => {
        const placed = units === 'source' && size ? turnedBox(own, turnedSize(size, turn), turn) : toSource(own);
        const box = rules.clip && size ? clipped(placed, size) : placed;
        return { box, score, index, row, extras, cell, label: labelOf?.(index) };
      });
    }
    return { ...locate(sample, units, head.fit, exact), units, placedWith };
  }

  get rulesInWords(): string {
    const { score, iou, acrossClasses, everyClass, limit, clip } = this.rules;
    return said([
      `score from ${score}`,
      iou !== undefined && `NMS at IoU ${iou} ${acrossClasses ? 'across classes' : 'by class'}`,
      everyClass && 'every class of a box',
      limit !== undefined && `at most ${limit} per picture`,
      clip && 'clipped',
    ]).join(', ');
  }
}
