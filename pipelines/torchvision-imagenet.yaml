# yaml-language-server: $schema=pipeline.schema.json
description: torchvision's Resize(256), CenterCrop(224), ToTensor and Normalize.
adjustable: [size, layout, dtype]
stages:
  - decode-image: { like: pillow }
  - resize: { shortSide: 256, method: pillow-bilinear }
  - center-crop: { size: [224, 224], rounding: half-even }
  - normalize: { divisor: 255, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] }
  - cast: { dtype: float32 }
  - layout: { axes: chw }
