"""numpy, SciPy, ObsPy and OpenVINO as oracles for signals, and as makers of their files."""

import glob
import io

import numpy as np
import obspy
from arrays import pack, unpack
from scipy import signal
from scipy.io import wavfile

START = obspy.UTCDateTime("2024-02-29T23:59:50.123456")


def doubles(values):
    return pack(np.asarray(values, "<f8").tobytes())


def processed(values, rate, steps):
    """Each step is applied to the values alone."""

    def one(kind, options):
        trace = obspy.Trace(unpack(values, "<f8").copy(), {"sampling_rate": rate})
        if kind == "resample":
            return signal.resample_poly(trace.data, **options)
        return (trace.detrend(**options) if kind == "detrend" else trace.filter(kind, **options)).data

    return [doubles(one(*step)) for step in steps]


def counts(length, seed):
    """Differences of every width that Steim packs."""
    random = np.random.default_rng(seed)
    widths = np.repeat(random.choice([3, 4, 5, 7, 9, 14, 24], length // 20 + 1), 20)[:length]
    return np.cumsum(random.integers(-(2**widths), 2**widths) // 2).astype(np.int32)


def trace(channel, offset, data, station="ABC"):
    header = {"network": "XX", "station": station, "channel": channel, "sampling_rate": 100}
    return obspy.Trace(data, {**header, "starttime": START + offset / 100})


def miniseed(traces, encoding="STEIM2", **options):
    file = io.BytesIO()
    obspy.Stream(traces).write(file, "MSEED", encoding=encoding, reclen=256, **options)
    return pack(file.getvalue())


def encodings():
    types = {"STEIM1": "i4", "STEIM2": "i4", "INT16": "i2", "INT32": "i4", "FLOAT32": "f4", "FLOAT64": "f8"}
    cases = [(name, counts(400, 1).astype(dtype), order) for name, dtype in types.items() for order in "<>"]
    return [[n + o, miniseed([trace("HHZ", 0, data)], n, byteorder=o), doubles(data)] for n, data, o in cases]


def phasenet_windows(stream, length):
    stream = stream.copy().detrend("constant").merge(fill_value=0)
    start, end = min(t.stats.starttime for t in stream), max(t.stats.endtime for t in stream)
    stream.trim(start, end, pad=True, fill_value=0)
    data = np.array([stream.select(component=component)[0].data for component in "21Z"])
    windows = np.pad(data, ((0, 0), (0, -data.shape[1] % length))).reshape(3, -1, length).transpose(1, 2, 0)
    deviations = windows.std(axis=1, keepdims=True)
    return (windows - windows.mean(axis=1, keepdims=True)) / np.where(deviations == 0, 1, deviations)


def station():
    """Three components in a file each, one with a gap and one starting late, and PhaseNet's and GPD's windows."""
    parts = {"HH1": [(0, 700)], "HH2": [(30, 670)], "HHZ": [(0, 250), (310, 390)]}
    traces = {c: [trace(c, at, counts(n, at + n) % 5000) for at, n in spans] for c, spans in parts.items()}
    stream = obspy.Stream([each for own in traces.values() for each in own])
    gpd = stream.copy().trim(START + 0.3).detrend("linear").filter("bandpass", freqmin=3, freqmax=20)
    last = np.array([t.data[270:] for t in gpd.merge(fill_value=0).sort(["channel"])]).T
    return {
        "files": {f"XX.ABC..{channel}.D.2024.060": miniseed(own) for channel, own in traces.items()},
        "phasenet": doubles(phasenet_windows(stream, 200)),
        "lastGpd": doubles(last / np.abs(last).max()),
    }


def containers():
    """One signal of [time, channel] in each form that numpy and SciPy write."""
    data = (np.arange(60).reshape(20, 3) * 500 - 9000).astype("i2")

    def written(write, *arguments, **options):
        file = io.BytesIO()
        write(file, *arguments, **options)
        return pack(file.getvalue())

    return {
        "plain.npy": written(np.save, data),
        "channels-first.npy": written(np.save, np.ascontiguousarray(data.T)),
        "fortran.npy": written(np.save, np.asfortranarray(data).astype(">f8")),
        "stored.npz": written(np.savez, wave=data, station="ABC", picks=np.array(3)),
        "compressed.npz": written(np.savez_compressed, data=data.astype("f4"), other=np.zeros(5)),
        "pcm.wav": written(wavfile.write, 50, data),
        "float.wav": written(wavfile.write, 50, data.astype("f4")),
        "stack.npz": written(np.savez_compressed, x=data.reshape(4, 5, 3), y=[1, 0, 2, 1], hot=np.eye(3)[[1, 0, 2, 1]]),
        "pickled.npz": written(np.savez, data=np.array([{}], object)),
    }


def openvino_outputs(model, folder, ir):
    """Converts the model to an IR if there is no folder yet; otherwise runs the IR on the folder's files."""
    import sys

    sys.modules["openvino_telemetry"] = None  # It would try to report the conversion.
    import openvino

    if folder is None:
        return openvino.save_model(openvino.Core().read_model(model), ir, compress_to_fp16=False)
    compiled = openvino.Core().compile_model(ir, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return [doubles(compiled(np.load(path))[0]) for path in sorted(glob.glob(f"{folder}/*.npy"))]


def phasenet_arrays(folder):
    """The windows of [time, channel] arrays, each as [channel, time]."""

    def windows(path):
        data = np.load(path)["data"]
        stream = obspy.Stream([trace(channel, 0, data[:, i].copy()) for i, channel in enumerate(["HH2", "HH1", "HHZ"])])
        return phasenet_windows(stream, 3000).transpose(0, 2, 1)

    return doubles(np.concatenate([windows(path) for path in sorted(glob.glob(f"{folder}/*.npz"))]))


def moving(values, channels, span):
    """PhaseNet's normalisation of long records, with numpy's padding and interpolation."""
    data = unpack(values, "<f8").reshape(channels, -1)
    length, half = data.shape[1], span // 2
    knots = np.append(np.arange(0, length, half), length)
    starts = np.clip(np.arange(len(knots)), 1, len(knots) - 2) * half
    rows = []
    for row in data:
        spans = np.lib.stride_tricks.sliding_window_view(np.pad(row, half, "reflect"), span)[starts]
        mean, deviation = (np.interp(np.arange(length), knots, each) for each in (spans.mean(1), spans.std(1)))
        rows.append((row - mean) / np.where(deviation == 0, 1, deviation))
    return doubles(np.array(rows) * channels / np.any(rows, axis=1).sum())


def beats(record, length):
    """The first lead around each beat of a WFDB record, standardised, and the beats' symbols."""
    import wfdb

    lead, marks = wfdb.rdrecord(record).p_signal[:, 0], wfdb.rdann(record, "atr")
    starts = marks.sample - length // 2
    kept = [(at, name) for at, name in zip(starts, marks.symbol) if name != "+" and 0 <= at <= len(lead) - length]
    windows = np.array([lead[at : at + length] for at, _ in kept])
    windows = (windows - windows.mean(1, keepdims=True)) / windows.std(1, keepdims=True)
    return {"values": doubles(windows), "labels": [name for _, name in kept]}
