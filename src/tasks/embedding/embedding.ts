import * as z from 'zod';
import { classOf } from '../../labels/truth.js';
import { cheapest, itemAt, range, sum } from '../../lists.js';
import { counted, percent } from '../../wording.js';
import { labelText } from '../classes/choices.js';
import { areaUnderCurve } from '../classification/auc.js';
import { Counts, columns, csvRow, luckAt, said, share, short } from '../figures.js';
import { unlikeFirstError } from '../outputs.js';
import { predictionTable } from '../prediction-table.js';
import { shareMetric, type Task, type TaskOutcome } from '../task.js';
import { vectorAmong, vectorsOf } from '../vectors.js';
import { Gallery, type Neighbours } from './gallery.js';

/** A sample's nearest neighbour is known only at the end. Until then it is judged against so many that came just before it. */
const REFERENCES = 256;

const settings = z.strictObject({
  output: z.coerce.string().optional().describe('The name of the output that holds the embedding.'),
});

/** The prediction finds the nearest of a sample's references, which two models can be asked whatever their vectors' lengths. */
export const embedding: Task<z.output<typeof settings>, () => string | undefined> = {
  name: 'embedding',
  settings,
  truths: ['class'],
  needs: 'one vector for each sample',
  metrics: [shareMetric('recall1', 'recall at 1'), { ...shareMetric('eer', 'EER'), better: 'lower' }],
  classMetrics: [shareMetric('recall')],
  saves: 'file',
  finished: { table: predictionTable },
  reads: (outputs) => vectorsOf(outputs).length > 0,
  // Any vector could as well be a classifier's scores.
  likely: () => false,
  start({ sample: first, outputs: firstOutputs, settings, sink, classes }) {
    const output = vectorAmong(firstOutputs, 'embedding.output', settings.output);
    const position = firstOutputs.indexOf(output);
    const { length } = output.values;
    const gallery = new Gallery(length);
    const { labels } = gallery;
    const names: string[] = [];
    const sizes = new Counts();
    let neighbours: Neighbours | undefined;
    const nameOf = (index: number) => labelText(itemAt(labels, index), classes?.[itemAt(labels, index)]);
    sink?.write(csvRow('name', ...range(0, length - 1).map((i) => `prediction${i}`)));

    function nearestOf(index: number) {
      neighbours ??= gallery.neighbours();
      const other = itemAt(neighbours.nearest, index);
      return other < 0 ? undefined : { other, cosine: itemAt(neighbours.cosines, index) };
    }

    function describe(index: number): string {
      const nearest = nearestOf(index);
      if (!nearest) return 'no other sample';
      const { other, cosine } = nearest;
      return `nearest to ${names[other]}${first.truth ? `, ${nameOf(other)}` : ''}, cosine ${cosine.toFixed(3)}`;
    }

    return {
      add(sample, outputs) {
        const values = outputs[position]?.values;
        if (values?.length !== length) throw unlikeFirstError(sample.name, outputs);
        const label = classOf(sample.truth);
        const index = gallery.add(values, label ?? 0);
        names.push(sample.name);
        sizes.add(label ?? 0);
        neighbours = undefined;
        sink?.write(csvRow(sample.name, ...Array.from(values, short)));
        const references = () => range(Math.max(index - REFERENCES, 0), index - 1);
        const cosinesWith = (isSame: boolean) =>
          references()
            .filter((other) => (labels[other] === label) === isSame)
            .map((other) => gallery.cosine(index, other));
        const nearestReference = () =>
          index > 0 ? names[cheapest(references(), (other) => -gallery.cosine(index, other)).item] : undefined;
        // Only a search and a report ask for this, so it is worked out on demand.
        const quality = () => areaUnderCurve(cosinesWith(false), cosinesWith(true));
        return {
          prediction: nearestReference,
          get quality() {
            return quality();
          },
          get isLeftOut() {
            return label !== undefined && quality() === undefined;
          },
          describe: () => `${length} values`,
          draw: () => ({
            caption: `${label === undefined ? '' : `${nameOf(index)}; `}${describe(index)}`,
            legend: 'Each sample is beside its nearest neighbour.',
            neighbour: names[nearestOf(index)?.other ?? -1],
          }),
        };
      },
      miss: (sample) => sizes.add(classOf(sample.truth) ?? 0),
      agreement: (a, b) => {
        const nearest = a();
        return nearest === undefined ? { same: 0, all: 0 } : { same: Number(nearest === b()), all: 1 };
      },
      finish(): TaskOutcome {
        if (!first.truth) {
          const summary = [`${counted(labels.length, 'embedding')} of ${counted(length, 'value')}.`];
          return { metrics: {}, atChance: false, summary, warnings: [], details: {} };
        }
        const hits = new Counts();
        for (const [index, label] of labels.entries())
          if (labels[nearestOf(index)?.other ?? -1] === label) hits.add(label);
        const total = sum([...sizes.values()]);
        const found = sum([...hits.values()]);
        const recall1 = share(found, total);
        const eer = neighbours?.eer;
        const guessed = sum([...sizes.values()].map((size) => share(size * (size - 1), total - 1)));
        // Neighbours often come in mutual pairs, which doubles the variance.
        const deviations = (found - guessed) / Math.sqrt(2 * guessed * (1 - guessed / total));
        const atChance = total >= 20 && deviations < 1.5;
        const alone = [...sizes.values()].filter((size) => size === 1).length;
        const perClass = [...sizes].map(([label, count]) => ({
          name: classes?.[label] ?? `class ${label}`,
          count,
          recall: hits.of(label) / count,
        }));
        return {
          metrics: { recall1, ...(eer !== undefined && { eer }) },
          atChance,
          luck: luckAt(deviations),
          summary: columns([['recall at 1', percent(recall1)], ...(eer === undefined ? [] : [['EER', percent(eer)]])]),
          warnings: said([
            alone > 0 && `${counted(alone, 'class has', 'classes have')} one sample, which cannot find its like.`,
            atChance && 'the nearest neighbours share a class no more often than by chance. Check the preprocessing.',
          ]),
          refusal:
            eer === undefined
              ? 'embeddings are scored on pairs, so the labels need two classes, and two samples of one class.'
              : undefined,
          details: { perClass },
        };
      },
    };
  },
};
