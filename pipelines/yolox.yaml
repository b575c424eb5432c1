# yaml-language-server: $schema=pipeline.schema.json
description: YOLOX's letterbox into the top left corner, BGR from 0 to 255.
adjustable: [size, layout, dtype]
stages:
  - decode-image: { like: opencv }
  - fit: { size: [640, 640], mode: letterbox, align: top-left, sizing: truncate, method: opencv-linear, fill: 114 }
  - color: { order: bgr }
  - cast: { dtype: float32 }
  - layout: { axes: chw }
