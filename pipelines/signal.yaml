# yaml-language-server: $schema=pipeline.schema.json
description: Any recording, cut into windows of the model's length. Its other stages do nothing until --set says so.
adjustable: [size, layout, dtype]
optional: [normalize]
stages:
  - read-signal
  - channels
  - trim
  - detrend: { type: none }
  - filter
  - resample
  - window
  - standardize: { method: none }
  - normalize
  - cast: { dtype: float32 }
  - layout: { axes: ct }
