# yaml-language-server: $schema=pipeline.schema.json
description: MLPerf's reference MobileNet, from -1 to 1, HWC.
stages:
  - decode-image: { like: opencv }
  - resize: { shortSide: 256, method: opencv-linear }
  - center-crop: { size: [224, 224] }
  - normalize: { divisor: 255, mean: 0.5, scale: 2 }
  - cast: { dtype: float32 }
  - layout: { axes: hwc }
