// What a seismic channel's code says: which sensor it belongs to, and which way it points.

const COMPASS: Record<string, string> = { EW: 'E', NS: 'N', UD: 'Z' };

/**
 * A SEED code such as BHZ, "S Z" or Z ends in its component. In EW, NS and UD, as Japan's networks write them, a digit
 * after the direction numbers the sensor, and so does one in Z1 or N2. Longer names have no component.
 */
export function splitCode(code: string): { sensor: string; component: string } {
  const [, from = '', to = '', number = ''] = /^([ENU])-?([WSD])[ _-]?(\d?)$/i.exec(code) ?? [];
  const direction = COMPASS[(from + to).toUpperCase()];
  if (direction) return { sensor: number, component: direction };
  if (/^[ENZ]\d$/i.test(code)) return { sensor: code.slice(1), component: code.charAt(0).toUpperCase() };
  if (code.length > 3) return { sensor: code, component: '' };
  return { sensor: code.slice(0, -1), component: code.slice(-1).toUpperCase() };
}

/** The channel code of an id, NET.STA.LOC.CHA. */
export const codeOf = (id: string): string => id.slice(id.lastIndexOf('.') + 1);

/** NET.STA.LOC. */
export const siteOf = (id: string): string => id.slice(0, id.lastIndexOf('.') + 1);

/** NET.STA */
export const stationOf = (id: string): string => id.split('.', 2).join('.');

/** The id without its component, such as IU.COLA.00.LH. */
export const instrumentOf = (id: string): string => siteOf(id) + splitCode(codeOf(id)).sensor;

/**
 * False for pressure, temperature, mass position, the clock's quality and the like. SEED's second letter is H, L or N for
 * a seismometer or accelerometer. P, G and X (geophone, gravimeter, derived) are also used for a digitiser's own
 * channels, which have no direction.
 */
export function isSeismic(id: string): boolean {
  const { sensor, component } = splitCode(codeOf(id));
  if (!/^.[A-Z]$/i.test(sensor)) return true;
  return /^.[HLN]$/i.test(sensor) || (/^.[PGX]$/i.test(sensor) && 'ENZ123'.includes(component));
}
