# yaml-language-server: $schema=pipeline.schema.json
description: Ultralytics' letterbox to 640, RGB from 0 to 1. samples.jsonl has the scale and padding.
adjustable: [size, layout, dtype]
stages:
  - decode-image: { like: opencv }
  - fit: { size: [640, 640], mode: letterbox, method: opencv-linear, fill: 114 }
  - normalize: { divisor: 255 }
  - cast: { dtype: float32 }
  - layout: { axes: chw }
