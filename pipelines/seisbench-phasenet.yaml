# yaml-language-server: $schema=pipeline.schema.json
description: SeisBench's PhaseNet windows of 3001 samples that overlap by 1500, as Z, N, E.
adjustable: [size, layout, dtype]
stages:
  - read-signal: { sampleRate: 100, clock: rate, channels: [E, N, Z], formats: [miniseed, npy, npz] }
  - channels: { order: [Z, N, E], missing: zero }
  - trim
  - filter
  - resample: { rate: 100 }
  - window: { length: 3001, stride: 1501, tail: end }
  # Some of SeisBench's weights want method: peak.
  - standardize: { method: deviation, ddof: 1, epsilon: 1.0e-10 }
  - cast: { dtype: float32 }
  - layout: { axes: ct }
scoring:
  picks: { classes: [noise, P, S] }
