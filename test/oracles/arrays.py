"""numpy as an oracle."""

import base64
import hashlib
import io

import numpy as np


def unpack(text, dtype="uint8"):
    return np.frombuffer(base64.b64decode(text), dtype)


def pack(data):
    return base64.b64encode(bytes(data)).decode()


def digest(*arrays):
    return hashlib.sha256(b"".join(np.ascontiguousarray(array).tobytes() for array in arrays)).hexdigest()[:16]


def saved(array, **options):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, **options)
    return file.getvalue()


def headers(cases):
    files = [(saved(array := np.zeros(shape, dtype)), array.nbytes) for dtype, shape in cases]
    return [file[: len(file) - size].decode("latin1") for file, size in files]


def stored_forms(descrs):
    """Arrays that count from 0, in each type and header version."""
    return [pack(saved(np.arange(6).reshape(2, 3).astype(d), version=(i % 3 + 1, 0))) for i, d in enumerate(descrs)]


def normalized(pixels, divisor, mean, std, scale, dtype):
    values = unpack(pixels).reshape(-1, 3).astype(np.float32)
    return digest(
        ((values / np.float32(divisor) - np.float32(mean)) / np.float32(std) * np.float32(scale)).astype(dtype)
    )
