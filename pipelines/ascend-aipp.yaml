# yaml-language-server: $schema=pipeline.schema.json
description: The bytes that an Ascend AIPP config takes in or, as host, what it gives out.
adjustable: [size, layout, dtype]
stages:
  - decode-image: { like: pillow }
  - fit: { mode: crop, cropRatio: 0.875, method: pillow-bilinear, rounding: half-even }
outputs:
  tensors:
    - aipp-input
  host:
    - aipp
    - layout: { axes: chw }
emit: [tensors]
