# yaml-language-server: $schema=pipeline.schema.json
description: MLPerf Tiny's anomaly detection, with 196 vectors of five frames of 128 mel bands from each clip.
adjustable: [layout, dtype]
stages:
  - read-signal
  - channels: { mix: mono }
  # The reference keeps frames 50 to 249 of librosa's centred spectrogram, at the clip's own rate. They cover these samples.
  - trim: { start: 25088, end: 128000 }
  - window: { length: 3072, stride: 512 }
  - spectrogram: { like: librosa, nFft: 1024, hopLength: 512, center: false }
  - mel: { nMels: 128 }
  # This is not power_to_db, which has a floor.
  - log: { unit: db, offset: 2.220446049250313e-16, amin: 1.0e-300, topDb: none }
  - stack-frames: { frames: 5 }
  - cast: { dtype: float32 }
  - layout: { axes: f }
scoring: { anomaly: {} }
