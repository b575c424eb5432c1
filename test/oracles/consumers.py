"""The consumers of our files that can be run here."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime


def replay(folder):
    """Does what onnx_test_runner does. For each set: its inputs' names and shapes, and whether outputs are equal."""
    session = onnxruntime.InferenceSession(Path(folder, "model.onnx"))

    def tensors(place, kind, count):
        protos = (onnx.load_tensor(place / f"{kind}_{i}.pb") for i in range(count))
        return {proto.name: onnx.numpy_helper.to_array(proto) for proto in protos}

    def result(place):
        inputs = tensors(place, "input", len(session.get_inputs()))
        expected = tensors(place, "output", len(session.get_outputs()))
        equal = all(map(np.array_equal, session.run(list(expected), inputs), expected.values()))
        return [[name, array.shape] for name, array in inputs.items()], equal

    return [result(place) for place in sorted(Path(folder).glob("test_data_set_*"))]
