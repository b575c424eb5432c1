"""The errors of quantising in plain numpy, and models from ONNX Runtime's own quantiser."""

import logging
from pathlib import Path

import numpy as np


def decibels(exact, rounded):
    return float(20 * np.log10(np.linalg.norm(exact) / np.linalg.norm(exact - rounded)))


def errors(rows, weights, scales):
    """Each tensor's own and accumulated ratio, for the network of test/support/quantized.js."""

    def rounded(name, values):
        zero_point = 0 if name == "r" else 128
        return (np.clip(np.rint(values / scales[name]) + zero_point, 0, 255) - zero_point) * scales[name]

    exact = {"x": np.array(rows), "w1": np.reshape(weights["w1"], (4, 8)), "w2": np.reshape(weights["w2"], (8, 4))}
    exact["r"] = np.maximum(exact["x"] @ exact["w1"], 0)
    exact["y"] = exact["r"] @ exact["w2"]
    actual = {name: rounded(name, exact[name]) for name in ["x", "w1", "w2"]}
    actual["r"] = rounded("r", actual["x"] @ actual["w1"])
    actual["y"] = rounded("y", actual["r"] @ actual["w2"])
    return {
        name: {"own": decibels(values, rounded(name, values)), "accumulated": decibels(values, actual[name])}
        for name, values in exact.items()
    }


def quantize(model, dataset, output, options):
    """`options` are those of quantize_static, with the format by its name."""
    import onnx
    from onnxruntime import quantization

    logging.disable(logging.WARNING)
    name = onnx.load(model).graph.input[0].name

    class Samples(quantization.CalibrationDataReader):
        files = iter(sorted(Path(dataset).rglob("*.npy")))

        def get_next(self):
            return next(({name: np.load(file)[None]} for file in self.files), None)

    form = quantization.QuantFormat[options.pop("format", "QDQ")]
    quantization.quantize_static(model, output, Samples(), quant_format=form, **options)


def spoil(model, output, place, factor):
    """Multiplies the scale of the Conv's output that lies at `place`, from 0 to 1. Returns that tensor's name."""
    import onnx
    from onnx import numpy_helper

    loaded = onnx.load(model)
    outputs = {node.output[0] for node in loaded.graph.node if node.op_type == "Conv"}
    nodes = [node for node in loaded.graph.node if node.op_type == "QuantizeLinear" and node.input[0] in outputs]
    node = nodes[round(place * (len(nodes) - 1))]
    scale = next(weight for weight in loaded.graph.initializer if weight.name == node.input[1])
    scale.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(scale) * np.float32(factor), scale.name))
    onnx.save(loaded, output)
    return node.input[0]
