# yaml-language-server: $schema=pipeline.schema.json
description: PhaseNet's windows of 30 s at 100 Hz, as E, N, Z, each channel standardised.
adjustable: [size, layout, dtype]
stages:
  - read-signal: { sampleRate: 100, clock: rate, channels: [E, N, Z], formats: [miniseed, npy, npz] }
  - channels: { order: [E, N, Z], missing: zero }
  - trim
  - detrend: { type: mean }
  - filter
  - resample: { rate: 100 }
  - window: { length: 3000, tail: pad }
  - standardize: { method: deviation }
  - cast: { dtype: float32 }
  - layout: { axes: t1c }
scoring:
  picks: { classes: [noise, P, S] }
