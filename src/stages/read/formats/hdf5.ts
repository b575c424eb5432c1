import { statSync } from 'node:fs';
import { posix } from 'node:path';
import { DataError, UsageError } from '../../../errors.js';
import { stemOf } from '../../../formats/file-name.js';
import { attributesAt, datasetsBelow, hdf5Array, kindAt } from '../../../formats/hdf5.js';
import { hdf5Opener, isHdf5, type WithHdf5 } from '../../../formats/hdf5-file.js';
import { chooseArray, type KeyedArray, MAX_COMPARED } from '../../../formats/keyed-arrays.js';
import { utcMicroseconds } from '../../../formats/tables/dates.js';
import { listedLabels } from '../../../formats/written-labels.js';
import { pathOf, type Source } from '../../../sources/source.js';
import { openKeyed } from '../label-places.js';
import { describeKeyed, type KeyedDescription, keyedRows } from './description.js';
import type { ArrayChoice, DataFile, DataFormat, OpenedArray } from './format.js';

const RATE_NAMES = ['sampling_rate', 'sample_rate', 'samplerate', 'sampleRate', 'fs', 'Fs'];

const bare = (key: string) => key.split('/').filter(Boolean).join('/');

async function open({ source, bytes }: DataFile): Promise<WithHdf5> {
  const [file] = source.files ?? [];
  // The sources of one group share their file, though each opens it anew.
  const identity =
    file && `${file.root}/${file.name} ${bytes.size} ${statSync(pathOf(file), { throwIfNoEntry: false })?.mtimeMs}`;
  return (await hdf5Opener())(bytes, identity);
}

/** The datasets at `keys`, where all are there. Otherwise the file's first ones, to choose among or to suggest. */
export function listHdf5(within: WithHdf5, matlab: boolean, keys: readonly string[] = []): KeyedArray[] {
  const paths = within((file, library) => {
    if (keys.length > 0 && keys.every((key) => kindAt(file, library, key) === 'dataset'))
      return [...new Set(keys.map(bare))];
    const first: string[] = [];
    for (const path of datasetsBelow(file, library, '')) if (first.push(path) > MAX_COMPARED) break;
    return first;
  });
  return paths.map((path) => hdf5Array(within, path, matlab));
}

/** The group whose datasets are each a source: the one that `key` names, or one of seismic traces. */
function groupOf(within: WithHdf5, key: string | undefined): string | undefined {
  return within((file, library) => {
    if (kindAt(file, library, key ?? 'data') === 'group') return bare(key ?? 'data');
    const [first] = key === undefined ? datasetsBelow(file, library, '') : [];
    return first && attributesAt(file, library, first)('trace_name') ? '' : undefined;
  });
}

/** A dataset is named as a file in a folder would be, so a table of labels can list it by its own name. */
function sourcesIn(
  source: Source,
  within: WithHdf5,
  { key, labels }: Pick<ArrayChoice, 'key' | 'labels'>,
): Source[] | undefined {
  const group = groupOf(within, key);
  if (group === undefined) return undefined;
  const paths = within((file, library) => [...datasetsBelow(file, library, group)]).filter(
    (path) => path !== bare(labels?.name ?? ''),
  );
  const stem = stemOf(source.name);
  const folders = new Set(paths.map((path) => posix.dirname(path)));
  const nameOf = (path: string) =>
    (folders.size > 1 ? path : posix.basename(path)).replace(/(?<=^|\/)\.|[\\\p{Cc}]/gu, '_');
  const extension = source.name.slice(stem.length) || '.h5';
  return paths.length > 0
    ? paths.map((path) => ({ ...source, name: `${stem}/${nameOf(path)}${extension}`, key: path, files: [source] }))
    : undefined;
}

/** What a dataset's attributes say of it as a recording, or SeisBench's `data_format`. */
function aboutDataset(within: WithHdf5, key: string): OpenedArray['about'] {
  return within((file, library) => {
    const attribute = attributesAt(file, library, key);
    const start = utcMicroseconds(String(attribute('trace_start_time')));
    // STEAD states its rate and order only in its paper.
    if (attribute('trace_category') && attribute('receiver_code')) {
      const station = `${attribute('network_code')}.${attribute('receiver_code')}..${attribute('receiver_type')}`;
      return { sampleRate: 100, channels: ['E', 'N', 'Z'], start, station };
    }
    const stated = (name: string) => {
      const path = `/data_format/${name}`;
      return kindAt(file, library, path) === 'dataset' ? new library.Dataset(file.file_id, path).json_value : undefined;
    };
    const rates = [
      ...RATE_NAMES.map(attribute),
      stated('sampling_rate'),
      ...RATE_NAMES.map(attributesAt(file, library, '')),
    ];
    const order = stated('component_order');
    return {
      sampleRate: rates.map(Number).find((rate) => rate > 0),
      channels: typeof order === 'string' ? [...order] : undefined,
      start,
    };
  });
}

function checkIsNoGroup(within: WithHdf5, key: string | undefined): void {
  const group = groupOf(within, key);
  if (group !== undefined)
    throw new UsageError(`has a group at "/${group}", where one dataset is needed. Name it with --key.`);
}

export const hdf5: DataFormat<{ kind: 'hdf5'; arrays: KeyedDescription[]; more?: true }> = {
  name: 'hdf5',
  title: 'HDF5',
  hasKeys: true,
  extensions: ['.h5', '.hdf5', '.hdf', '.he5'],
  recognises: isHdf5,
  async group(files, choice, peek) {
    const own = files.filter((file) => peek(file, isHdf5));
    const opener = own.length > 0 ? await hdf5Opener() : undefined;
    const groups = own.map(
      (file) => [file, opener && peek(file, (bytes) => sourcesIn(file, opener(bytes), choice))] as const,
    );
    return new Map(groups.flatMap(([file, sources]) => (sources ? [[file, sources]] : [])));
  },
  async openArray(file, choice, { spool }) {
    const within = await open(file);
    const key = file.source.key ?? (choice.key && bare(choice.key));
    if (!file.source.key) checkIsNoGroup(within, key);
    // A dataset of a group has its label in an attribute.
    const name = choice.labels?.kind === 'column' ? undefined : choice.labels?.name;
    const label =
      name && file.source.key ? within((h5, library) => attributesAt(h5, library, `${key}`)(name)) : undefined;
    if (name && file.source.key && label === undefined)
      throw new DataError(`has no attribute "${name}" to give its label`);
    const labels = label === undefined ? choice.labels : undefined;
    const keys = key ? [key, ...(labels && name ? [name] : [])] : [];
    const opened = await openKeyed(listHdf5(within, false, keys), { key, labels }, spool);
    const about = aboutDataset(within, opened.chosen.key);
    return label === undefined ? { ...opened, about } : { ...opened, about, labels: listedLabels([label]) };
  },
  async annotations(file, _, { key: asked }) {
    const within = await open(file);
    const key = file.source.key ?? (await chooseArray(listHdf5(within, false, asked ? [asked] : []), asked)).key;
    const events = within((h5, library) => {
      const attribute = attributesAt(h5, library, key);
      // A trace of noise has an empty text or NaN in place of each arrival.
      const sampleOf = (phase: string) =>
        Number.parseFloat(String(attribute(`${phase}_arrival_sample`) ?? attribute(`trace_${phase}_arrival_sample`)));
      return ['P', 'S'].map((name) => ({ name, sample: sampleOf(name.toLowerCase()) }));
    });
    return { kind: 'events', events: events.filter(({ sample }) => Number.isFinite(sample)) };
  },
  async describe(file) {
    return { kind: 'hdf5', ...(await describeKeyed(listHdf5(await open(file), false))) };
  },
  rows: ({ arrays, more }) => keyedRows(arrays, more),
};
