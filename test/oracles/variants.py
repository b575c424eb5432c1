"""Variants of a classifier that takes BGR with Caffe's means removed. Each takes other values and converts them."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

CAFFE_MEANS = [103.94, 116.78, 123.68]
# What each variant multiplies its RGB input by, and then adds, to get back pixels from 0 to 255.
TO_PIXELS = {
    "unit": (255, 0),
    "centred": (127.5, 127.5),
    "torchvision": (255 * np.array([0.229, 0.224, 0.225]), 255 * np.array([0.485, 0.456, 0.406])),
    "nhwc": (255, 0),
    "uint8": (1, 0),
}


def write(source, name, path):
    model = onnx.load(source)
    graph = model.graph
    weights = {weight.name for weight in graph.initializer}
    [old] = [each for each in graph.input if each.name not in weights]
    factor, offset = TO_PIXELS[name]

    def constant(label, values):
        planes = np.ones((1, 3, 1, 1)) * np.reshape(values, (1, -1, 1, 1))
        graph.initializer.append(numpy_helper.from_array(planes.astype(np.float32), label))
        return label

    graph.initializer.append(numpy_helper.from_array(np.array([2, 1, 0]), "reversed"))
    steps = [
        ("Cast", [], {"to": onnx.TensorProto.FLOAT}),
        *([("Transpose", [], {"perm": [0, 3, 1, 2]})] if name == "nhwc" else []),
        ("Mul", [constant("factor", factor)], {}),
        ("Add", [constant("offset", offset)], {}),
        ("Gather", ["reversed"], {"axis": 1}),
        ("Sub", [constant("means", CAFFE_MEANS)], {}),
        ("Cast", [], {"to": old.type.tensor_type.elem_type}),
    ]
    names = ["picture", *(f"converted_{i}" for i in range(1, len(steps))), old.name]
    for i, (operator, others, attributes) in enumerate(steps):
        graph.node.insert(i, helper.make_node(operator, [names[i], *others], [names[i + 1]], **attributes))
    dtype = onnx.TensorProto.UINT8 if name == "uint8" else onnx.TensorProto.FLOAT
    shape = [1, 224, 224, 3] if name == "nhwc" else [1, 3, 224, 224]
    del graph.input[:]
    graph.input.append(helper.make_tensor_value_info("picture", dtype, shape))
    model.ir_version = max(model.ir_version, 4)
    onnx.save(model, path)
