// Labels that are events, and that only a recording's reader can read.
import { DataError } from '../errors.js';
import { type LabelledSources, withEvents } from '../labels/labels.js';
import { type AnnotationLabels, OWN_ANNOTATIONS } from '../labels/spec.js';
import { withSource } from '../pipeline/execute/with-source.js';
import type { Source } from '../sources/source.js';
import type { SourceReader } from './source-reader.js';

function readEvents(source: Source, { reader, readerOptions, wantedChannels }: SourceReader, place: string) {
  return withSource(source, { wantedChannels }, async (context) => {
    const inside = await reader.labels?.(source, { ...readerOptions, labels: place }, context);
    if (inside?.kind === 'events') return inside;
    throw new DataError('has no annotations. The pipeline signal reads those of WFDB, EDF+ and STEAD.');
  });
}

/** Seismic arrivals that the files themselves hold need no --labels. Annotations change the windows, so they do. */
export async function holdsArrivals([first]: readonly Source[], reader: SourceReader): Promise<boolean> {
  if (!first || first.runs || reader.reader.reads !== 'signal') return false;
  const truth = await readEvents(first, reader, OWN_ANNOTATIONS.place).catch(() => undefined);
  return truth !== undefined && !truth.annotations && truth.events.length > 0;
}

/** The same sources, each with its annotations as its truth. */
export async function withAnnotations(
  { sources, labelling }: LabelledSources<Source>,
  reader: SourceReader,
  { place, file }: AnnotationLabels,
): Promise<LabelledSources<Source>> {
  const [first, second] = sources;
  if (file && first && second)
    throw new DataError([
      `${file} holds one recording's annotations, and the input has ${first.name} and ${second.name}.`,
      'Give that recording alone. With --labels annotations, each recording takes the file beside it that has its name.',
    ]);
  const annotated = [];
  for (const source of sources) annotated.push({ ...source, truth: await readEvents(source, reader, place) });
  if (annotated.every(({ truth }) => truth.annotations && truth.events.length === 0))
    throw new DataError('no recording has an annotation, in itself or in a file of its name beside it.');
  const origin = place === OWN_ANNOTATIONS.place ? "the recordings' own annotations" : place;
  return { sources: annotated, labelling: withEvents(labelling, origin) };
}
