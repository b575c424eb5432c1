"""Makes stand-ins for downloads: python make_downloads.py <kind> <folder> <count>."""

import gzip
import sys
from pathlib import Path

import numpy as np
import soundfile

kind, folder, count = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
folder.mkdir(exist_ok=True)
random = np.random.default_rng(0)

if kind == "idx":
    # Four fifths of MNIST's pixels are 0.
    pixels = random.integers(0, 256, (count, 28, 28), np.uint8) * (random.random((count, 28, 28)) < 0.2)
    header = np.array([0x803, *pixels.shape], ">u4").tobytes()
    (folder / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(header + pixels.tobytes(), 6))
elif kind == "cifar":
    records = random.integers(0, 256, (count, 3073), np.uint8)
    records[:, 0] %= 10
    records.tofile(folder / "data_batch_1.bin")
else:
    # Clips of 5 s, as Common Voice has.
    for index in range(count):
        soundfile.write(folder / f"{index:05}.{kind}", random.normal(0, 0.1, 80_000), 16_000)
