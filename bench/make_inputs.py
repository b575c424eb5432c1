"""Makes the benchmark's inputs: python make_inputs.py <kind> <folder> <arguments>."""

import sys
from pathlib import Path

import numpy as np
from obspy import Trace, UTCDateTime
from PIL import Image
from scipy.io import wavfile
from scipy.signal import lfilter

random = np.random.default_rng(0)


def red_noise(length):
    """Its differences take about a byte each, as a quiet station's do."""
    return lfilter([1], [1, -0.98], random.normal(0, 30, length))


def stations(folder, hours, count=6):
    """Steim-2 at 100 Hz, with a station's three components in one file."""
    for station in range(int(count)):
        with open(folder / f"XX.S{station}.mseed", "wb") as file:
            for component in "ENZ":
                for hour in range(0, int(hours), 24):
                    counts = red_noise(min(int(hours) - hour, 24) * 360_000).astype(np.int32) + 1000
                    codes = {"network": "XX", "station": f"S{station}", "channel": f"HH{component}"}
                    start = UTCDateTime(2024, 1, 1) + hour * 3600
                    trace = Trace(counts, {**codes, "sampling_rate": 100, "starttime": start})
                    trace.write(file, format="MSEED", encoding="STEIM2", reclen=4096)


def days(folder, count):
    stations(folder, 24, count)


def rows(folder, count):
    """Eight features and a target, as a table and as arrays, and a linear model of them."""
    from onnx import TensorProto, helper, numpy_helper, save

    features, weights = random.normal(size=(int(count), 8)), random.normal(size=(8, 1))
    table = np.hstack([features, features @ weights + random.normal(size=(len(features), 1))])
    np.savetxt(folder / "rows.csv", table, "%.4f", ",", header="a,b,c,d,e,f,g,h,target", comments="")
    np.savez(folder / "rows.npz", x=features.astype(np.float32), y=table[:, -1].astype(np.float32))
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["x", "weights"], ["y"])],
        "regressor",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", 8])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, ["batch", 1])],
        [numpy_helper.from_array(weights.astype(np.float32), "weights")],
    )
    save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), folder / "model.onnx")


def recordings(folder, seconds):
    for index in range(8):
        counts = red_noise(2 * 16_000 * int(seconds)).astype(np.int16).reshape(2, -1)
        wavfile.write(folder / f"{index}.wav", 16_000, counts.T)


def stacks(folder, samples):
    for index in range(8):
        np.save(folder / f"{index}.npy", random.normal(size=(int(samples), 3000, 3)))


def photographs(folder, pictures):
    """Mosaics of 4000x3000, so that their detail is a photograph's and not an enlargement's."""
    sources = sorted(Path(pictures).iterdir())
    for index in range(8):
        mosaic = Image.new("RGB", (4000, 3000))
        for tile in range(64):
            picture = Image.open(sources[(index * 64 + tile) % len(sources)]).convert("RGB")
            mosaic.paste(picture.resize((500, 375)), (tile % 8 * 500, tile // 8 * 375))
        mosaic.save(folder / f"{index}.jpg", quality=92)


def pngs(folder, pictures):
    for source in Path(pictures).iterdir():
        Image.open(source).convert("RGB").save(folder / f"{source.stem}.png", icc_profile=None)


kind, target, *arguments = sys.argv[1:]
Path(target).mkdir(exist_ok=True)
makers = (stations, days, rows, recordings, stacks, photographs, pngs)
{maker.__name__: maker for maker in makers}[kind](Path(target), *arguments)
