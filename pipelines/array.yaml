# yaml-language-server: $schema=pipeline.schema.json
description: An npy or npz array, or each of a stack, transposed and cast to fit; the values untouched.
adjustable: [layout, dtype]
optional: [color, normalize]
stages:
  - read-array
  - color: { order: rgb }
  - standardize: { method: none }
  - normalize
