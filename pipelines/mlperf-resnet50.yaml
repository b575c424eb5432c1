# yaml-language-server: $schema=pipeline.schema.json
description: MLPerf ResNet50, as NVIDIA's harness reads it.
stages:
  - decode-image: { like: opencv }
  - resize: { shortSide: 256, method: opencv-area }
  - center-crop: { size: [224, 224] }
  - normalize: { mean: [123.68, 116.78, 103.94] }
outputs:
  # NVIDIA's script clips and casts, which truncates. It does not use the scale in its calibration cache.
  int8_linear:
    - quantize: { dtype: int8, scale: 1, rounding: toward-zero }
    - layout: { axes: chw }
  int8_chw4:
    - quantize: { dtype: int8, scale: 1, rounding: toward-zero }
    - layout: { axes: chw4 }
  fp32:
    - cast: { dtype: float32 }
    - layout: { axes: chw }
emit: [int8_linear]
