# yaml-language-server: $schema=pipeline.schema.json
description: One's own photographs, upright, cropped to the model's size (or stretched, or padded), from 0 to 1.
adjustable: [size, layout, dtype, depth]
stages:
  - decode-image: { like: pillow, upright: true }
  - fit: { size: [224, 224], mode: crop, method: pillow-bilinear }
  - color: { order: rgb }
  - normalize: { divisor: 255 }
  - cast: { dtype: float32 }
  - layout: { axes: chw }
