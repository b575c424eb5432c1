"""Small files in each format, written by that format's own library, with the samples that the library reads back."""

import io
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pyedflib
import soundfile
import wfdb
from arrays import pack
from scipy.io import loadmat, savemat

LENGTH, RATE = 64, 32
WAVE = np.random.default_rng(1).uniform(-0.9, 0.9, (LENGTH, 2))


def _case(content, samples):
    """`samples` are [time, channel]."""
    return {"file": pack(content), "samples": pack(np.ascontiguousarray(np.transpose(samples), "float64").tobytes())}


def _audio():
    forms = [("flac", "PCM_S8"), ("flac", "PCM_16"), ("flac", "PCM_24"), ("wav", "ALAW"), ("wav", "ULAW")]
    for container, subtype in forms:
        file = io.BytesIO()
        soundfile.write(file, WAVE, 8000, subtype, format=container)
        yield f"{subtype.lower()}.{container}", _case(file.getvalue(), soundfile.read(io.BytesIO(file.getvalue()))[0])


def _hdf5(fill, **options):
    file = io.BytesIO()
    with h5py.File(file, "w", libver="latest", **options) as root:
        fill(root)
    return file.getvalue()


def _arrays():
    counts = (WAVE * 3000).astype(">i2")
    chunked = {"chunks": (24, 1), "compression": "gzip", "shuffle": True, "fletcher32": True}
    for name, values, options in [("plain.h5", WAVE.astype("f4"), {}), ("chunked.h5", counts, chunked)]:
        yield name, _case(_hdf5(lambda root: root.create_dataset("wave", data=values, **options)), values)
    for name, values, compressed in [("plain.mat", WAVE, False), ("compressed.mat", counts.astype("i2"), True)]:
        file = io.BytesIO()
        savemat(file, {"wave": values}, do_compression=compressed)
        # The header's text holds the date.
        content = b"MATLAB 5.0 MAT-file".ljust(116) + file.getvalue()[116:]
        yield name, _case(content, loadmat(io.BytesIO(content))["wave"])

    def variable(root):
        root.create_dataset("wave", data=WAVE.T).attrs["MATLAB_class"] = np.bytes_("double")

    header = b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM"
    yield "v73.mat", _case(header + _hdf5(variable, userblock_size=512)[128:], WAVE)


def _edf(folder):
    forms = [("plain.edf", pyedflib.FILETYPE_EDF, 15), ("plus.edf", pyedflib.FILETYPE_EDFPLUS, 15)]
    for name, kind, bits in [*forms, ("deep.bdf", pyedflib.FILETYPE_BDF, 23)]:
        path = str(folder / name)
        ranges = {"physical_min": -1, "physical_max": 3, "digital_min": -(2**bits), "digital_max": 2**bits - 1}
        with pyedflib.EdfWriter(path, 2, kind) as writer:
            writer.setSignalHeaders([{"label": label, "sample_frequency": RATE, **ranges} for label in ("Fz", "Cz")])
            writer.writeSamples(list(np.ascontiguousarray(WAVE.T)))
            if kind == pyedflib.FILETYPE_EDFPLUS:
                writer.writeAnnotation(0.5, -1, "blink")
                writer.writeAnnotation(1.25, -1, "spike")
        with pyedflib.EdfReader(path) as reader:
            yield name, _case(Path(path).read_bytes(), np.stack([reader.readSignal(0), reader.readSignal(1)], 1))


def _wfdb(folder):
    for form in ("16", "212"):
        name = f"format{form}"
        scaling = {"fmt": [form] * 2, "adc_gain": [200.5, 1000], "baseline": [7, -30]}
        wfdb.wrsamp(name, RATE, ["mV"] * 2, ["MLII", "V5"], WAVE, write_dir=folder, **scaling)
        wfdb.wrann(name, "atr", np.array([16, 40]), ["N", "V"], write_dir=folder)
        beside = {name + end: pack((folder / (name + end)).read_bytes()) for end in (".dat", ".atr")}
        case = _case((folder / f"{name}.hea").read_bytes(), wfdb.rdrecord(str(folder / name)).p_signal)
        yield f"{name}.hea", {**case, "beside": beside}


def formats():
    with tempfile.TemporaryDirectory() as folder:
        return dict([*_audio(), *_arrays(), *_edf(Path(folder)), *_wfdb(Path(folder))])


def odd_hdf5():
    """A group of datasets that each have a label, a stack with labels in words, and a compression that we lack."""

    def group(root):
        for value, (name, kind) in enumerate([("b", "run"), ("a", "idle")]):
            root.create_dataset(f"traces/{name}", data=np.full(4, value, "f4")).attrs["kind"] = kind

    def stack(root):
        root["x"] = np.arange(3, dtype="f4").repeat(4).reshape(3, 4)
        root["y"] = ["run", "idle", "run"]

    def lzf(root):
        root.create_dataset("wave", data=np.ones((LENGTH, 2)), compression="lzf")

    return {f"{fill.__name__}.h5": pack(_hdf5(fill)) for fill in (group, stack, lzf)}
