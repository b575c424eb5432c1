# yaml-language-server: $schema=pipeline.schema.json
description: Caffe's ImageNet models, BGR from 0 to 255 with the means removed.
adjustable: [size, layout, dtype]
stages:
  - decode-image: { like: opencv }
  - resize: { shortSide: 256, method: opencv-linear }
  - center-crop: { size: [224, 224] }
  - color: { order: bgr }
  - normalize: { mean: [103.94, 116.78, 123.68] }
  - cast: { dtype: float32 }
  - layout: { axes: chw }
