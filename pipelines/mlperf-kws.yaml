# yaml-language-server: $schema=pipeline.schema.json
description: MLPerf Tiny's keyword spotting, with 10 MFCCs for each of the 49 frames in one second at 16 kHz.
adjustable: [layout, dtype]
# For a quantised model, the reference adds the zero point and then truncates.
rounding: truncate-sum
stages:
  - read-signal
  - channels: { mix: mono }
  - resample: { rate: 16000 }
  - window: { mode: clip, length: 16000 }
  # The reference divides by the largest value, not by the largest magnitude.
  - standardize: { method: max, center: false, padding: skip }
  - spectrogram: { like: tensorflow, winLength: 480, hopLength: 320 }
  - mel: { nMels: 40, fmin: 20, fmax: 4000 }
  - log
  - mfcc: { nMfcc: 10 }
  - cast: { dtype: float32 }
  - layout: { axes: tf1 }
