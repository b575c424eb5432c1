// Dates and times as tables write them.

/** In seconds. */
export const DAY = 86_400;
const TIME =
  /(?<!\d)(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)(?::(\d{3}))?(?: ?([ap])\.?m\.?)?(?: *(?:Z|UTC|GMT))?(?: *([+-])(\d\d):?(\d\d)?)?/i;
const NUMERIC_DATE = /^(\d{1,4})([-/.])(\d\d?)\2(\d{1,4})$/;
const WORDED_DATE = /^(?=.*\d)[\w ,.-]*\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[\w ,.-]*$/i;

interface Moment {
  /** As written; empty where there is only a time. */
  date: string;
  /** Since midnight, in UTC where a zone is stated. */
  seconds: number;
  /** Whether it states the hour, minute and second of a day. */
  isTimeOfDay?: boolean;
}

function momentOf(cell: string): Moment | undefined {
  if (cell.length >= 60) return undefined;
  const time = TIME.exec(cell);
  const date = (time ? cell.replace(time[0], '') : cell).replace(/^[\s'[]+|[\sT_,'\]]+$/g, '');
  if (date ? !NUMERIC_DATE.test(date) && !WORDED_DATE.test(date) : !time) return undefined;
  if (!time) return { date, seconds: 0 };
  const [, first, second = '', third = '', milliseconds = '0', half, sign, zoneHours = '0', zoneMinutes = '0'] = time;
  // Two fields are hours and minutes beside a date, and minutes and seconds on a stopwatch.
  const fields = first === undefined && (date || half) ? [second, third, '0'] : [first ?? '0', second, third];
  const [hours = 0, minutes = 0, seconds = 0] = fields.map((field) => Number(field.replace(',', '.')));
  const hour = half ? (hours % 12) + (/p/i.test(half) ? 12 : 0) : hours;
  const zone = (sign === '-' ? -60 : 60) * (Number(zoneHours) * 60 + Number(zoneMinutes));
  return {
    date,
    seconds: hour * 3600 + minutes * 60 + seconds + Number(milliseconds) / 1000 - zone,
    isTimeOfDay: first !== undefined && hours <= 24 && minutes < 60 && seconds < 61,
  };
}

export const isMoment = (cell = ''): boolean => momentOf(cell) !== undefined;

function dayOf(year: number, month: number, day: number): number {
  const date = new Date(Date.UTC(year, month - 1, day));
  return date.getUTCMonth() === month - 1 ? date.getTime() / 1000 / DAY : Number.NaN;
}

/** The days since 1970 that a date could mean: one, or one with the day first and one with the month first. */
function daysOf(date: string): number[] {
  const [, first, , second, third] = NUMERIC_DATE.exec(date) ?? [];
  if (!first) return [Math.round(Date.parse(`${date} UTC`) / 1000 / DAY)];
  if (first.length === 4) return [dayOf(Number(first), Number(second), Number(third))];
  return [dayOf(Number(third), Number(second), Number(first)), dayOf(Number(third), Number(first), Number(second))];
}

/** Microseconds since 1970. Undefined unless the text has a full year, seconds, and a date with only one reading. */
export function utcMicroseconds(text: string): number | undefined {
  const moment = momentOf(text);
  if (!moment?.isTimeOfDay || !/\d{4}/.test(moment.date)) return undefined;
  const [day, otherReading] = new Set(daysOf(moment.date).filter(Number.isFinite));
  if (day === undefined || otherReading !== undefined) return undefined;
  return day * DAY * 1e6 + Math.round(moment.seconds * 1e6);
}

/** The fewest days that lie between two dates that are written alike. */
function daysBetween(from: string, to: string): number {
  const starts = daysOf(from);
  const spans = daysOf(to).map((day, reading) => day - Number(starts[reading]));
  return spans.filter(Number.isFinite).sort((a, b) => Math.abs(a) - Math.abs(b))[0] ?? Number.NaN;
}

/**
 * Gives a function that turns each row's date or time, in order, into seconds since the first row's midnight. Only the
 * steps between rows matter, so the order of day and month can stay open.
 */
export function momentReader(): (cell: string) => number {
  let last: Moment | undefined;
  let midnight = 0;
  return (cell) => {
    const moment = momentOf(cell);
    if (!moment) return Number.NaN;
    if (last && moment.date !== last.date) midnight += DAY * (daysBetween(last.date, moment.date) || 0);
    else if (last && !moment.date && last.seconds - moment.seconds > DAY / 2) midnight += DAY;
    last = moment;
    return midnight + moment.seconds;
  };
}
