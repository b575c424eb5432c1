"""Runs the Python modules that tensorprep has exported."""

import runpy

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
