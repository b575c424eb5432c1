# yaml-language-server: $schema=pipeline.schema.json
description: Silero VAD's windows at 16 kHz, each of 512 new samples after the 64 before them. Its state needs --carry.
stages:
  - read-signal
  - channels: { mix: mono }
  - resample: { rate: 16000 }
  - window: { length: 576, stride: 512, lead: 64, tail: pad }
  - cast: { dtype: float32 }
  - layout: { axes: t }
