// Which column places an arrival, and which recording it is for.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readLabels } from '#dist/labels/read.js';
import { dataError } from '#test/cli.js';
import { file } from '#test/scratch.js';

const MIDNIGHT = Date.UTC(2024, 0, 31) * 1000;
const DAY = 864e8;
const day = (name, id, days = 0) => ({
  name,
  runs: [{ id, start: MIDNIGHT + days * DAY, until: MIDNIGHT + (days + 1) * DAY }],
});
const MEM = day('a.mseed', 'NC.MEM..EHZ');
const at = (seconds) => new Date(MIDNIGHT / 1000 + seconds * 1000).toISOString();

/** Each recording's arrivals as text, with a sample's number or the seconds since midnight. */
function arrivals(rows, all = [MEM]) {
  const labels = readLabels({ kind: 'file', path: file('picks.csv', rows.join('\n')) }, {}, all);
  const textOf = ({ name, sample, time }) => `${name} ${sample ?? `${(time - MIDNIGHT) / 1e6} s`}`;
  return all.map((subject) => labels.truthOf(subject)?.events.map(textOf).join(', '));
}

test("a row's number, the earthquake's time and a count from elsewhere do not place an arrival", () => {
  for (const rows of [
    ['index,station,phase,time', `7,MEM,P,${at(5)}`],
    ['time,station,phase,arrival_time', `${at(1)},MEM,P,${at(5)}`],
    ['station,phase,sample,time', `MEM,P,3000,${at(5)}`],
  ])
    assert.deepEqual(arrivals(rows), ['P 5 s'], rows[0]);
});

test('a table that leaves the place of its arrivals open is refused', () => {
  for (const [rows, message] of [
    [['index,station,phase', '0,MEM,P', '1,MEM,S'], /"index" only counts the rows/],
    [['station,phase,pick_time,arrival_time', `MEM,P,${at(1)},${at(2)}`], /"pick_time" or at "arrival_time"/],
    [['station,phase,time,t_obs', `MEM,P,${at(1)},${at(2)}`, `MEM,S,${at(1)},${at(3)}`], /P and S the same time/],
  ])
    assert.throws(() => arrivals(rows), dataError(message));
});

test('a time may be written in any way that has one reading', () => {
  for (const time of ['31.01.2024 00:00:05', '1/31/2024 12:00:05 AM', '31 Jan 2024 01:00:05 +0100', '1706659205'])
    assert.deepEqual(arrivals(['station,phase,time', `MEM,P,${time}`]), ['P 5 s'], time);
  for (const time of ['31.01.24 00:00:05', '2024-01-31 00:05', '2024-02-31 00:00:05'])
    assert.throws(() => arrivals(['station,phase,time', `MEM,P,${time}`]), dataError(/is not a time/), time);
});

test('a phase or a network is known with a period after it, or in full-width letters', () => {
  assert.deepEqual(arrivals(['file,phase,sample', 'a.mseed,P.,5', 'a.mseed,\uff33,9']), ['P 5, S 9']);
  assert.deepEqual(arrivals(['net,sta,phase,sample', 'NC.,MEM,P,5', '\uff2eC,MEM,S,9']), ['P 5, S 9']);
});

test('an arrival that is listed on two channels counts once, and two on one channel count twice', () => {
  const twoPicks = (first, second) => [
    'station,channel,phase,time',
    `MEM,${first},S,${at(5.1)}`,
    `MEM,${second},Sg,${at(5)}`,
  ];
  assert.deepEqual(arrivals(twoPicks('EHE', 'EHN')), ['S 5 s']);
  assert.deepEqual(arrivals(twoPicks('EHE', 'EHE')), ['S 5.1 s, S 5 s']);
  assert.deepEqual(arrivals(['file,phase,sample', 'a.mseed,S,9', 'a.mseed,S,9']), ['S 9']);
});

test("each of a station's days takes its own arrivals, from a table in any order", () => {
  const rows = ['station,phase,time', ...[86_400, 3, 86_399].map((seconds) => `MEM,P,${at(seconds)}`)];
  assert.deepEqual(arrivals(rows, [MEM, day('b.mseed', 'NC.MEM..EHZ', 1)]), ['P 3 s, P 86399 s', 'P 86400 s']);
});

test('a row that fits two days, or the stations of two networks, is refused', () => {
  const either = dataError(/could be for a.mseed or for b.mseed/);
  assert.throws(() => arrivals(['station,phase,sample', 'MEM,P,9'], [MEM, day('b.mseed', 'NC.MEM..EHZ', 1)]), either);
  assert.throws(() => arrivals(['station,phase,time', `MEM,P,${at(5)}`], [MEM, day('b.mseed', 'CI.MEM..EHZ')]), either);
});

test('a recording without rows has no truth where some rows match no recording, until a row names it', () => {
  const all = [MEM, day('b.mseed', 'NC.COLA..EHZ')];
  const rows = ['station,phase,time', `MEM,P,${at(5)}`, `C0LA,P,${at(6)}`];
  assert.deepEqual(arrivals(rows, all), ['P 5 s', undefined]);
  assert.deepEqual(arrivals([...rows, 'COLA,,'], all), ['P 5 s', '']);
});
