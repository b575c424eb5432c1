// Several models on the same samples, each beside one reference.
import { itemAt } from '../lists.js';
import { bitsOf, bytesOfModel } from '../models/index.js';
import type { NamedSource } from '../results/source.js';
import { metricFigure, metricNamed, metricTitle } from '../tasks/metric-text.js';
import type { Score, Scoring } from '../tasks/scoring.js';
import { type Against, Agreement, type Likeness } from './agreement.js';
import type { Evaluated, ScoredSource } from './evaluate.js';
import { Disputes, intervalByParts, type LossInterval, lossBetween, PartScores } from './loss.js';

/** One row of the table. Its likeness and its loss are beside the reference. */
export interface ModelRow extends Likeness {
  model: string;
  isReference: boolean;
  metrics: Record<string, number>;
  /** How much worse its headline metric is, in that metric's units. Absent without labels. */
  loss?: number;
  /** Its 95% interval, from the two models' results on the same samples. */
  lossInterval?: LossInterval;
  /** The size of its files. Saved results have neither this nor a time. */
  bytes?: number;
  /** For one sample, on this host. */
  milliseconds?: number;
}

interface Entry extends NamedSource, ScoredSource {
  scoring: Scoring;
  /** Unknown for saved results. */
  bits?: number;
  parts: PartScores;
}

const portsOf = ({ source }: Entry) => JSON.stringify(source.model?.outputs.map(({ name, shape }) => [name, shape]));

export class ModelTable {
  /** --model's comes first. */
  readonly entries: readonly Entry[];
  readonly #reference: Entry;
  readonly #pairs: { entry: Entry; agreement: Agreement; disputes: Disputes }[];

  constructor(sources: readonly (NamedSource & { scoring: Scoring })[]) {
    this.entries = sources.map((each) => {
      const { model, timeSample } = each.source;
      return { ...each, bits: model && timeSample && bitsOf(model), parts: new PartScores(each.scoring) };
    });
    const widest = Math.max(...this.entries.map(({ bits = 0 }) => bits));
    const reference = this.entries.find(({ bits }) => bits === widest) ?? itemAt(this.entries, 1);
    this.#reference = reference;
    this.#pairs = this.entries
      .filter((entry) => entry !== reference)
      .map((entry) => ({
        entry,
        agreement: new Agreement(reference.scoring, entry.scoring, [reference.name, entry.name]),
        disputes: new Disputes(),
      }));
    // A broken conversion gives the labels nothing to choose a reading by.
    for (const { entry } of this.#pairs)
      if ((entry.bits ?? widest) < widest && portsOf(entry) === portsOf(reference)) entry.readsAs = reference.scoring;
  }

  /** Takes one result of each entry. Returns a result that decides otherwise than the first entry's, if it is compared with one. */
  async add(round: readonly Evaluated[]): Promise<Evaluated | undefined> {
    const resultOf = (entry: Entry) => itemAt(round, this.entries.indexOf(entry));
    for (const entry of this.entries) await entry.parts.add(resultOf(entry));
    const reference = resultOf(this.#reference);
    const [differs] = this.#pairs.map(({ entry, agreement, disputes }) => {
      disputes.add(reference, resultOf(entry));
      return agreement.add(reference, resultOf(entry));
    });
    if (!differs) return undefined;
    return reference === round[0] ? round[1] : reference;
  }

  /** `scores` are those of the entries. */
  async finish(scores: readonly Score[]): Promise<ModelRow[]> {
    const scoreOf = (entry: Entry) => itemAt(scores, this.entries.indexOf(entry));
    const base = scoreOf(this.#reference);
    const baseParts = this.#reference.parts.finish();
    const isShareRight = metricNamed(base.headline ?? '', base.task ?? undefined)?.isShareRight;

    const rows: ModelRow[] = [];
    for (const entry of this.entries) {
      const { metrics } = scoreOf(entry);
      const loss = lossBetween(base.metrics, metrics, base);
      const pair = this.#pairs.find((each) => each.entry === entry);
      const intervalOf = (whole: number, disputes: Disputes) =>
        isShareRight
          ? disputes.interval()
          : intervalByParts(
              whole,
              entry.parts.finish().map((part, i) => lossBetween(itemAt(baseParts, i), part, base)),
            );
      const { model, timeSample } = entry.source;
      rows.push({
        model: entry.name,
        isReference: !pair,
        metrics,
        loss,
        lossInterval: pair && loss !== undefined ? intervalOf(loss, pair.disputes) : undefined,
        ...(pair ? pair.agreement.finish() : { agreement: base.task === null ? undefined : 1, cosine: 1 }),
        bytes: model && timeSample && bytesOfModel(model),
        milliseconds: await timeSample?.(),
      });
    }
    return this.#areEquals && rows.some(({ loss = 0 }) => loss < 0) ? withOtherReference(rows) : rows;
  }

  /** Nothing in the files says which of two models is the original. */
  get #areEquals(): boolean {
    const known = this.entries.flatMap(({ bits }) => bits ?? []);
    return this.entries.length === 2 && new Set(known).size <= 1;
  }
}

/** The better of two equals is the reference, so that a loss cannot pass for a gain by the order of the options. */
function withOtherReference(rows: readonly ModelRow[]): ModelRow[] {
  return rows.map((row, i) => {
    const { isReference, loss, lossInterval, agreement, cosine, cosines } = itemAt(rows, 1 - i);
    const mirrored: LossInterval | undefined = lossInterval && [-lossInterval[1], -lossInterval[0]];
    return { ...row, isReference, loss: loss && -loss, lossInterval: mirrored, agreement, cosine, cosines };
  });
}

export function soleAgainst(rows: readonly ModelRow[]): Against | undefined {
  if (rows.length !== 2) return undefined;
  const { agreement, cosine, cosines } = rows.find(({ isReference }) => !isReference) as ModelRow;
  return { agreement, cosine, ...(cosines && { cosines }), metrics: itemAt(rows, 1).metrics };
}

/** Of a model at chance, its task suspects the recipe or the labels. A reference that scores has cleared both. */
export function warningsOf(rows: readonly ModelRow[], scores: readonly Score[]): string[] {
  const at = rows.findIndex(({ isReference }) => isReference);
  const reference = itemAt(scores, at);
  const own = itemAt(scores, 0);
  if (reference.atChance) return own.warnings;
  const { headline = '', metrics } = reference;
  const proof = `${itemAt(rows, at).model} has ${metricTitle(headline)} ${metricFigure(headline, metrics[headline] ?? 0)} on the same samples`;
  const broken = rows.filter((_, i) => itemAt(scores, i).atChance);
  return [
    ...(own.atChance ? reference : own).warnings,
    ...broken.map(({ model }) => `${model} is no better than chance. ${proof}, so the labels are not at fault.`),
  ];
}
