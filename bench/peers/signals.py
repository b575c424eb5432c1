"""Lean ObsPy, SciPy and numpy scripts over a process pool: python signals.py <case> <input> <output> <processes>.

Each reads one file at a time and works on it in pieces that fit the processor's cache. They rely on the benchmark's
recordings having no gaps, as a script written for one's own data would.
"""

import os
import sys
from multiprocessing import Pool

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

case, inputs, outputs, processes = sys.argv[1:]
pipeline = case.removesuffix("-stacked")

# Each recipe pays for its own libraries only.
if pipeline in ("phasenet", "seisbench-phasenet", "gpd"):
    import obspy
if pipeline == "gpd":
    from scipy.signal import butter, sosfilt
if pipeline == "signal":
    from scipy.io import wavfile

PIECE = 32


def components(source, order):
    stream = obspy.read(source, format="MSEED")
    return [stream.select(component=letter)[0].data for letter in order]


def standardised(windows, degrees=0, epsilon=0):
    values = windows.astype(np.float64)
    values -= values.mean(axis=1, keepdims=True)
    deviations = np.sqrt(np.einsum("ij,ij->i", values, values) / (values.shape[1] - degrees)) + epsilon
    values /= np.where(deviations == 0, 1, deviations)[:, None]
    return values


def phasenet(source):
    traces = [data.reshape(-1, 3000) for data in components(source, "ENZ")]
    yield len(traces[0])
    for first in range(0, len(traces[0]), PIECE):
        piece = np.empty((len(traces[0][first : first + PIECE]), 3000, 1, 3), np.float32)
        for channel, windows in enumerate(traces):
            piece[:, :, 0, channel] = standardised(windows[first : first + PIECE])
        yield piece


def seisbench_phasenet(source):
    traces = [sliding_window_view(data, 3001) for data in components(source, "ZNE")]
    starts = [*range(0, len(traces[0]) - 1, 1501), len(traces[0]) - 1]
    yield len(starts)
    for first in range(0, len(starts), PIECE):
        chosen = starts[first : first + PIECE]
        yield np.stack([standardised(windows[chosen], 1, 1e-10) for windows in traces], axis=1, dtype=np.float32)


def gpd(source):
    """SciPy's filter gives ObsPy's values, and is imported much sooner."""
    data = np.array(components(source, "NEZ"), np.float64)
    times = np.arange(data.shape[1]) - (data.shape[1] - 1) / 2
    data -= data.mean(axis=1, keepdims=True) + np.outer(data @ times / (times @ times), times)
    data = sosfilt(butter(4, [3, 20], "bandpass", fs=100, output="sos"), data)
    peaks = sliding_window_view(np.abs(data).max(axis=0), 400)[::10].max(axis=1)
    windows = sliding_window_view(data.T.ravel(), 1200)[::30]
    yield len(windows)
    for first in range(0, len(windows), 8 * PIECE):
        rows = slice(first, first + 8 * PIECE)
        piece = np.empty(windows[rows].shape, np.float32)
        yield np.divide(windows[rows], peaks[rows, None], out=piece).reshape(-1, 400, 3)


def signal(source):
    rate, counts = wavfile.read(source, mmap=True)
    windows = np.asarray(counts).reshape(-1, 1, rate, 2)
    yield len(windows)
    for window in windows:
        piece = window.transpose(0, 2, 1).astype(np.float32, order="C")
        piece /= 32768
        yield piece


def array(source):
    samples = np.asarray(np.load(source, mmap_mode="r"))
    yield len(samples)
    for first in range(0, len(samples), 8):
        yield samples[first : first + 8].transpose(0, 2, 1).astype(np.float32, order="C")


def convert(name):
    """A recipe gives its number of samples, and then the samples in pieces."""
    pieces, target = globals()[pipeline.replace("-", "_")](os.path.join(inputs, name)), os.path.join(outputs, name)
    count = next(pieces)
    if case == pipeline:
        for index, sample in enumerate(sample for piece in pieces for sample in piece):
            np.save(f"{target}_{index:06}.npy", sample)
        return
    with open(f"{target}.npy", "wb") as file:
        for piece in pieces:
            if file.tell() == 0:
                header = {"descr": "<f4", "fortran_order": False, "shape": (count, *piece.shape[1:])}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(piece)


if __name__ == "__main__":
    os.makedirs(outputs)
    with Pool(int(processes)) as pool:
        for _ in pool.imap_unordered(convert, sorted(os.listdir(inputs))):
            pass
