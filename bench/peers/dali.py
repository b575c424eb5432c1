"""NVIDIA DALI's CPU pipeline: python dali.py <case> <input> <output> <threads>."""

import os
import sys

import numpy as np
from nvidia.dali import fn, pipeline_def, types

BATCH = 16
RECIPES = {
    "mlperf-resnet50": {"dtype": types.INT8, "mean": [123.68, 116.78, 103.94]},
    "torchvision-imagenet": {
        "dtype": types.FLOAT,
        "mean": [255 * mean for mean in (0.485, 0.456, 0.406)],
        "std": [255 * std for std in (0.229, 0.224, 0.225)],
    },
}
case, inputs, outputs, threads = sys.argv[1:]
names = sorted(os.listdir(inputs))


@pipeline_def(batch_size=BATCH, num_threads=int(threads), device_id=None)
def convert():
    files, _ = fn.readers.file(file_root=inputs, files=names)
    pictures = fn.resize(fn.decoders.image(files), resize_shorter=256, interp_type=types.INTERP_LINEAR)
    return fn.crop_mirror_normalize(
        pictures, crop=(224, 224), output_layout="CHW", **RECIPES.get(case, RECIPES["mlperf-resnet50"])
    )


os.makedirs(outputs)
pipeline = convert()
for first in range(0, len(names), BATCH):
    (batch,) = pipeline.run()
    for index, name in enumerate(names[first : first + BATCH]):
        np.save(os.path.join(outputs, f"{name}.npy"), np.asarray(batch[index]))
