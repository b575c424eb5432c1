import { itemAt } from '../lists.js';

/** The values of --feed, each `name=value`, by the name of the model's input. */
export const feedsByName = (feeds: readonly string[] = []): Map<string, string> =>
  new Map(feeds.map((feed) => [itemAt(feed.split('='), 0), feed.slice(feed.indexOf('=') + 1)]));

const INSIDE = /^[^=]*=(key|column):/;

/** Whether a value of --feed names an array or a column of the sources, which the dataset then holds. */
export const isKeyFeed = (feed: string): boolean => INSIDE.test(feed);

export const keysByInput = (feeds: readonly string[] = []): Map<string, string> =>
  new Map([...feedsByName(feeds)].map(([input, place]) => [input, place.slice(place.indexOf(':') + 1)]));
