# yaml-language-server: $schema=../pipelines/pipeline.schema.json
description: The demo's shapes, from -1 to 1, quantised to int8.
stages:
  - decode-image: { like: pillow }
  - resize: { shortSide: 54, method: pillow-bilinear }
  - center-crop: { size: [48, 48], rounding: half-even }
  - normalize: { divisor: 255, mean: 0.5, std: 0.5 }
outputs:
  int8_linear:
    - quantize: { dtype: int8, scale: 0.007874016 }
    - layout: { axes: chw }
