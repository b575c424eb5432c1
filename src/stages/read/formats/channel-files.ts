// One text file for each channel, as in UCI HAR. Each row is one window, and the files' rows are in step.
import { posix } from 'node:path';
import { DataError, located, suggest } from '../../../errors.js';
import type { StoredArray } from '../../../formats/stored-array.js';
import { NumberTable } from '../../../formats/tables/number-table.js';
import { groupBy, itemAt } from '../../../lists.js';
import { beside, pathOf, type Source } from '../../../sources/source.js';
import { formatShape } from '../../../tensor/tensor.js';
import { counted } from '../../../wording.js';
import type { ReadContext } from '../reader.js';
import type { ArrayChoice, DataFormat } from './format.js';

/** Such as body_acc_x_test.txt: a sensor, an axis, and perhaps a split. */
const CHANNEL_FILE = /([^/]+[_-][xyz])(?:[_-](train|test|val))?\.txt$/i;

const channelOf = ({ name }: Source) => CHANNEL_FILE.exec(name)?.[1] ?? name;
const splitOf = ({ name }: Source) => CHANNEL_FILE.exec(name)?.[2] ?? 'channels';

function chosenFiles(files: readonly Source[], columns: readonly string[] | undefined): readonly Source[] {
  const named = (wanted: string) => {
    const file = files.find((each) => channelOf(each).toLowerCase() === wanted.toLowerCase());
    if (file) return file;
    throw new DataError(`has no channel "${wanted}". ${suggest(wanted, files.map(channelOf))}`);
  };
  return columns?.map(named) ?? files;
}

async function readChannel(file: Source, { decimal }: ArrayChoice, context: ReadContext): Promise<StoredArray> {
  try {
    const table = new NumberTable(context.files.bytes(file), decimal);
    const columns = table.valueColumns([], context.warn);
    return (await table.read({ columns, labels: [] }, context.spoolPart(file.name), context.warn)).array;
  } catch (error) {
    throw located(posix.basename(file.name), error);
  }
}

/** [window, channel, time], read along the windows only. */
function stacked(channels: readonly StoredArray[]): StoredArray {
  const [windows = 0, length = 0] = itemAt(channels, 0).shape;
  const slab: StoredArray['slab'] = (axis, from, to) => {
    if (axis !== 0) throw new DataError('has a file for each channel, whose rows are the samples');
    const values = new Float64Array((to - from) * channels.length * length);
    for (const [channel, array] of channels.entries()) {
      const rows = array.slab(0, from, to) as Float64Array;
      for (let row = 0; row < to - from; row++)
        values.set(rows.subarray(row * length, (row + 1) * length), (row * channels.length + channel) * length);
    }
    return values;
  };
  return { dtype: 'float64', shape: [windows, channels.length, length], slab };
}

export const channelFiles: DataFormat<{ kind: 'channel-files'; channels: string[] }> = {
  name: 'channel-files',
  title: 'one text file per channel',
  extensions: [],
  holdsSamples: true,
  partsNamed: CHANNEL_FILE,
  group(files) {
    const parts = files.filter(({ name }) => CHANNEL_FILE.test(name));
    const sets = groupBy(parts, (file) => posix.join(posix.dirname(file.name), splitOf(file)));
    const whole = [...sets].filter(([, own]) => own.length > 1);
    return new Map(whole.map(([name, own]) => [itemAt(own, 0), [{ ...itemAt(own, 0), name, files: own }]]));
  },
  ownLabels(file) {
    // UCI HAR keeps these one and two folders above the signals.
    const labels = file.member ? undefined : beside(file, `../y_${splitOf(file)}.txt`);
    const classes = beside(file, '../../activity_labels.txt');
    return labels && { path: pathOf(labels), classes: classes && pathOf(classes) };
  },
  async openArray({ source }, choice, context) {
    if (choice.labels) throw new DataError('has a file for each channel, and no labels inside. Give --labels a file.');
    const files = chosenFiles(source.files ?? [], choice.columns);
    const channels: StoredArray[] = [];
    for (const file of files) {
      const channel = await readChannel(file, choice, context);
      const { shape } = channels[0] ?? channel;
      if (channel.shape.join() !== shape.join())
        throw new DataError(
          `${file.name} has ${formatShape(channel.shape)} rows and columns, and ${itemAt(files, 0).name} has ${formatShape(shape)}`,
        );
      channels.push(channel);
    }
    const axes = ['sample', 'channel', 'time'];
    return { array: stacked(channels), axes, rows: true, about: { channels: files.map(channelOf) } };
  },
  describe: async ({ source }) => ({ kind: 'channel-files', channels: (source.files ?? []).map(channelOf) }),
  rows: ({ channels }) => [[`${counted(channels.length, 'channel')}, a text file each: ${channels.join(', ')}`]],
};
