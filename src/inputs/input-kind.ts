// Whether an input holds pictures, arrays or signals, where no pipeline says so.
import { mediumOf } from '../formats/file-kind.js';
import { itemAt } from '../lists.js';
import type { SampleOptions } from '../sources/choose.js';
import { findSources, type SourceSearch } from '../sources/find.js';
import { peek } from '../sources/source.js';
import { builtInStages } from '../stages/index.js';
import { claimedFormat } from '../stages/read/formats/index.js';
import { isReader, type Reader } from '../stages/read/reader.js';
import { searchOf } from './source-reader.js';

/** The kind of an input is judged from this many of its files. */
const TELLING_FILES = 200;
/** Of kinds that fit as many files, the earlier is taken. */
const KINDS: Reader['reads'][] = ['picture', 'array', 'signal'];

/** What most of the input's files are, judged by its first few. */
export async function readInputKind(
  options: SampleOptions & { output?: string } & Pick<SourceSearch, 'walked'>,
): Promise<Reader['reads']> {
  const readers = [...builtInStages.values()]
    .filter(isReader)
    .sort((a, b) => KINDS.indexOf(a.reads) - KINDS.indexOf(b.reads))
    // Which files a reader takes does not depend on the options that it requires.
    .map((reader) => ({ kind: reader.reads, ...searchOf({ reader, readerOptions: {} }) }));
  const { sources } = await findSources([options.input].flat(), {
    accepts: (file) => readers.some(({ accepts }) => accepts(file)),
    avoid: [options.output, options.labels, options.classes, options.select],
    walked: options.walked,
    enough: TELLING_FILES,
  });
  // A table beside other samples is more often a description of them.
  const others = sources.filter(({ name }) => !claimedFormat(name)?.oftenLabels);
  const telling = others.length > 0 ? others : sources;
  const counts = readers.map(({ accepts }) => telling.filter(accepts).length);
  const most = Math.max(...counts);
  if (most > 0) return itemAt(readers, counts.indexOf(most)).kind;
  // The user named a file whose name does not tell its kind.
  return peek(itemAt(telling, 0), mediumOf) ?? 'array';
}
