"""ONNX Runtime as an oracle."""

import onnxruntime
from arrays import digest, unpack


def outputs_digest(model, values, shape):
    session = onnxruntime.InferenceSession(unpack(model).tobytes())
    return digest(session.run(None, {"x": unpack(values, "<f4").reshape(shape)})[0])
