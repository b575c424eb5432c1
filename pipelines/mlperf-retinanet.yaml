# yaml-language-server: $schema=pipeline.schema.json
description: MLPerf RetinaNet, as NVIDIA prepares it, normalised and then stretched to 800.
stages:
  - decode-image: { like: pillow }
  - normalize: { divisor: 255, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] }
  - layout: { axes: chw }
  - interpolate: { size: [800, 800], like: torch }
outputs:
  # NVIDIA maps 2.64064 to 127, and truncates.
  int8_linear:
    - quantize: { dtype: int8, scale: 0.02079244094, rounding: toward-zero }
  fp32:
    - cast: { dtype: float32 }
emit: [int8_linear]
scoring: { detection: { head: retinanet } }
