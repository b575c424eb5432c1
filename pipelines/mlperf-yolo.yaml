# yaml-language-server: $schema=pipeline.schema.json
description: MLPerf Inference's YOLO11, as Ultralytics' predict prepares and decodes it for a model of fixed size.
adjustable: [size, layout, dtype]
stages:
  - decode-image: { like: opencv }
  - fit: { size: [640, 640], mode: letterbox, method: opencv-linear, fill: 114 }
  - normalize: { divisor: 255 }
  - cast: { dtype: float32 }
  - layout: { axes: chw }
# The harness sets only the lowest score. The rest are predict's defaults, where a box counts for its best class alone.
scoring: { detection: { score: 0.001, iou: 0.7, limit: 300, everyClass: false } }
