import { channels } from './channels.js';
import { detrend } from './detrend.js';
import { filter } from './filter.js';
import { resample } from './resample.js';
import { trim } from './trim.js';
import { window } from './window.js';

export const signalStages = [channels, trim, detrend, filter, resample, window];
