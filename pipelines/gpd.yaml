# yaml-language-server: $schema=pipeline.schema.json
description: Generalized Phase Detection's windows of 4 s every 0.1 s, as N, E, Z, from 3 to 20 Hz, scaled by one peak.
adjustable: [size, layout, dtype]
stages:
  - read-signal: { sampleRate: 100, clock: rate, channels: [E, N, Z], formats: [miniseed, npy, npz] }
  - channels: { order: [N, E, Z] }
  - trim: { common: true }
  - detrend: { type: linear }
  - filter: { highpass: 3, lowpass: 20 }
  - resample: { rate: 100 }
  - window: { length: 400, stride: 10 }
  - standardize: { method: peak, center: false, joint: true }
  - cast: { dtype: float32 }
  - layout: { axes: tc }
scoring:
  picks: { classes: [P, S, noise] }
