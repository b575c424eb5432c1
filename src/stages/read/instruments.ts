// Decides which miniSEED channels are taken, and which of them belong to one recording.
import { codeOf, instrumentOf, isSeismic, siteOf, stationOf } from '../../formats/miniseed/channel-codes.js';
import { groupBy } from '../../lists.js';
import { some } from '../../wording.js';

export interface Instruments {
  /** For each id that is taken, the name of its instrument. */
  taken: Map<string, string>;
  /** For an id, what to say of its station's channels that were passed over. */
  warnings: Map<string, string>;
}

function matcher(match: string): RegExp {
  const escaped = match.replace(/[^\w?*]/g, '\\$&');
  return new RegExp(`${escaped.replaceAll('?', '.').replaceAll('*', '.*')}$`, 'i');
}

/** Channels that are wanted by their whole codes are one recording, or one for each location that repeats them. */
function namedTogether(all: readonly string[], named: readonly string[]): [id: string, instrument: string][] {
  const repeats = new Set(named.map(codeOf)).size < named.length;
  return [...groupBy(named, repeats ? siteOf : stationOf)].flatMap(([place, ids]) => {
    const [instrument = place, another] = new Set(ids.map(instrumentOf));
    if (another !== undefined) return ids.map((id): [string, string] => [id, place]);
    // An instrument keeps its other channels, because its start time and its name depend on them too.
    return all.filter((id) => instrumentOf(id) === instrument).map((id): [string, string] => [id, instrument]);
  });
}

/** `wanted` holds the channels that the pipeline goes on to choose, as codes or as components. */
export function chooseInstruments(ids: Iterable<string>, match?: string, wanted?: readonly string[]): Instruments {
  const pattern = matcher(match ?? '');
  const codes = new Set(wanted?.filter((name) => name.length > 1).map((name) => name.toUpperCase()));
  const { taken, warnings }: Instruments = { taken: new Map(), warnings: new Map() };
  for (const all of groupBy([...ids].filter((id) => pattern.test(id)).sort(), stationOf).values()) {
    const named = all.filter((id) => codes.has(codeOf(id).toUpperCase()));
    if (named.length > 0) {
      for (const [id, instrument] of namedTogether(all, named)) taken.set(id, instrument);
      continue;
    }
    const seismic = all.filter(isSeismic);
    // A lone vertical beside a lone microphone gives two recordings of the same form, so both are kept.
    const isChoosy = match === undefined && seismic.length > (wanted ? 0 : 1);
    const others = isChoosy ? [...new Set(all.filter((id) => !isSeismic(id)).map(codeOf))] : [];
    for (const id of isChoosy ? seismic : all) {
      taken.set(id, instrumentOf(id));
      if (others.length > 0)
        warnings.set(
          id,
          `its station's channels ${some(others, 8)} are not seismic and are passed over; --set read-signal.match chooses`,
        );
    }
  }
  return { taken, warnings };
}
