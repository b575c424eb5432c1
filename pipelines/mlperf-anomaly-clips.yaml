# yaml-language-server: $schema=pipeline.schema.json
description: The frames of mlperf-anomaly, as one [200, 128] for each clip. MLPerf Tiny's runner cuts the vectors from these.
stages:
  - read-signal
  - channels: { mix: mono }
  - trim: { start: 25088, end: 128000 }
  - window: { mode: clip, length: 102912 }
  - spectrogram: { like: librosa, nFft: 1024, hopLength: 512, center: false }
  - mel: { nMels: 128 }
  - log: { unit: db, offset: 2.220446049250313e-16, amin: 1.0e-300, topDb: none }
  - cast: { dtype: float32 }
  - layout: { axes: tf }
