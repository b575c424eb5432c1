# yaml-language-server: $schema=pipeline.schema.json
description: librosa's mel spectrogram in decibels, of each whole clip in mono at its own rate, as [band, time].
adjustable: [size, layout, dtype]
optional: [mfcc, normalize]
stages:
  - read-signal
  - channels: { mix: mono }
  - trim
  - resample
  - window: { mode: clip }
  # librosa's melspectrogram keeps this hop whatever nFft is.
  - spectrogram: { like: librosa, hopLength: 512 }
  - mel
  - log
  - mfcc
  - standardize: { method: none }
  - normalize
  - cast: { dtype: float32 }
  - layout: { axes: ft }
