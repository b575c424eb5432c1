import { messageOf } from '../../../errors.js';
import type { KeyedArray } from '../../../formats/keyed-arrays.js';
import { isZip, listNpz, memberHeader, type NpzMember, openMember } from '../../../formats/npz.js';
import { spoolInMemory } from '../../../formats/spool.js';
import { npyArray, npyLabels } from '../../../formats/stored-array.js';
import { openKeyed } from '../label-places.js';
import { type KeyedDescription, keyedRows } from './description.js';
import type { DataFormat } from './format.js';
import { describeHeader, type NpyDescription } from './npy.js';

const keyed = (member: NpzMember): KeyedArray => ({
  key: member.key,
  async outline() {
    const { dtype, descr, shape } = await memberHeader(member);
    return { dtype: dtype ?? descr, numeric: dtype !== undefined, shape };
  },
  open: async (spool) => npyArray(await openMember(member, spool)),
  labels: async () => npyLabels(await openMember(member, spoolInMemory)),
});

export const npz: DataFormat<{ kind: 'npz'; arrays: KeyedDescription<NpyDescription>[] }> = {
  name: 'npz',
  title: 'npz',
  hasKeys: true,
  extensions: ['.npz'],
  recognises: isZip,
  openArray: async ({ bytes }, choice, { spool }) => openKeyed((await listNpz(bytes)).map(keyed), choice, spool),
  async describe({ bytes }) {
    const arrays = (await listNpz(bytes)).map(async (member) => ({
      key: member.key,
      ...(await memberHeader(member).then(describeHeader, (error) => ({ error: messageOf(error) }))),
    }));
    return { kind: 'npz', arrays: await Promise.all(arrays) };
  },
  rows: ({ arrays }) => keyedRows(arrays),
};
