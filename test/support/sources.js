// Every module in dist/ takes its exports from here.
import { createRequire } from 'node:module';
import './fresh.js';

const place = new URL('../../dist/sources.cjs', import.meta.url).href;
const require = createRequire(place);

process.setSourceMapsEnabled(true);
export const sources = require('./sources.cjs')(require, place);
