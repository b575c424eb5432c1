"""Lossy audio, Parquet tables and resampled sound, each from the library that users have."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import soundfile
import soxr
from arrays import pack

EVERY = 37


def _tones(rate, seconds, channels=1):
    time = np.arange(int(rate * seconds) + 3)[:, None] / rate
    return 0.4 * np.sin(2 * np.pi * (300 + 170 * np.arange(channels)) * time * (1 + time))


def lossy():
    """Every 37th sample stands for all, to keep the answer short."""
    forms = {
        "mono.mp3": ("MP3", "MPEG_LAYER_III", 8000, 1),
        "stereo.mp3": ("MP3", "MPEG_LAYER_III", 44100, 2),
        "mono.ogg": ("OGG", "VORBIS", 16000, 1),
        "stereo.ogg": ("OGG", "VORBIS", 44100, 2),
        "mono.opus": ("OGG", "OPUS", 16000, 1),
        "stereo.opus": ("OGG", "OPUS", 48000, 2),
    }
    cases = {}
    for name, (container, codec, rate, channels) in forms.items():
        file = io.BytesIO()
        soundfile.write(file, _tones(rate, 1.2 if channels == 1 else 0.2, channels), rate, codec, format=container)
        samples = soundfile.read(io.BytesIO(file.getvalue()), always_2d=True)[0]
        some = samples.T.ravel()[::EVERY]
        cases[name] = {"file": pack(file.getvalue()), "shape": samples.T.shape, "some": pack(some.tobytes())}
    return cases


def resampled(values, rate, wanted):
    return soxr.resample(np.array(values), rate, wanted, "HQ").round(7).tolist()


def tables():
    numbers = {"a": pa.array([1.5, 2.5, 3.5], pa.float32()), "kind": ["cat", "dog", "cat"], "b": [4, 5, 6]}
    columns = {
        "plain.parquet": {**numbers, "__index_level_0__": [7, 8, 9]},
        "lists.parquet": {"x": [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], "label": [2, 0, 1]},
        "ragged.parquet": {"x": [[1.0, 2.0], [3.0], [5.0, 6.0]]},
    }
    files = {}
    for name, table in columns.items():
        file = io.BytesIO()
        pq.write_table(pa.table(table), file, row_group_size=2)
        files[name] = pack(file.getvalue())
    return files
