"""Runs the Python modules that tensorprep has exported."""

import runpy

import numpy as np
from arrays import pack


def preprocess(module, paths):
    made = map(runpy.run_path(module)["preprocess"], paths)
    return [{"dtype": x.dtype.name, "shape": x.shape, "values": pack(x.tobytes())} for x in made]


def constant(module, name):
    return runpy.run_path(module)[name]


def checked(paths):
    import onnx

    for path in paths:
        onnx.checker.check_model(path, full_check=True)
    return len(paths)


def save_stack(path):
    np.savez(path, x=np.random.default_rng(0).normal(size=(5, 20, 3)), y=np.arange(5) % 2)
