import { channels } from './channels.js';
import { detrend } from './detrend.js';
import { filter } from './filter.js';
import { fixLength } from './fix-length.js';
import { log } from './log.js';
import { mel } from './mel.js';
import { mfcc } from './mfcc.js';
import { resample } from './resample.js';
import { spectrogram } from './spectrogram.js';
import { stackFrames } from './stack-frames.js';
import { trim } from './trim.js';
import { window } from './window.js';

export const signalStages = [
  channels,
  trim,
  detrend,
  filter,
  resample,
  window,
  spectrogram,
  mel,
  log,
  mfcc,
  fixLength,
  stackFrames,
];
