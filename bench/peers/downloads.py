"""numpy on one file of a download: python downloads.py <case> <input> <output> <processes>."""

import gzip
import sys
from pathlib import Path

import numpy as np

case, inputs, outputs, _ = sys.argv[1:]
[source] = Path(inputs).iterdir()
if case == "idx":
    samples = np.frombuffer(gzip.decompress(source.read_bytes()), np.uint8, offset=16).reshape(-1, 28, 28)
else:
    samples = np.fromfile(source, np.uint8).reshape(-1, 3073)[:, 1:].reshape(-1, 3, 32, 32)
Path(outputs).mkdir()
np.save(Path(outputs) / "val.npy", np.ascontiguousarray(samples))
