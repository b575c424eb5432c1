import { itemAt } from '../lists.js';

/** The values of --feed, each `name=value`, by the name of the model's input. */
export const feedsByName = (feeds: readonly string[] = []): Map<string, string> =>
  new Map(feeds.map((feed) => [itemAt(feed.split('='), 0), feed.slice(feed.indexOf('=') + 1)]));
