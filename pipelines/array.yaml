# yaml-language-server: $schema=pipeline.schema.json
description: An array, a table's row, or each of a stack, transposed and cast to fit; the values untouched.
adjustable: [layout, dtype]
optional: [color, normalize, reshape]
stages:
  - read-array
  - color: { order: rgb }
  - standardize: { method: none }
  - normalize
  - reshape: { shape: -1 }
