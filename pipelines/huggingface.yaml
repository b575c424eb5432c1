# yaml-language-server: $schema=pipeline.schema.json
description: As a Hugging Face preprocessor_config.json or a timm config.json says (--processor).
adjustable: [size, layout, dtype]
processor: true
stages:
  - decode-image: { like: pillow }
  - cast: { dtype: float32 }
  - layout: { axes: chw }
