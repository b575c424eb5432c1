"""Writes six stations' Steim-2 at 100 Hz, three components in a file: python make_stations.py <folder> <days>."""

import sys
from pathlib import Path

import numpy as np
from obspy import Trace, UTCDateTime
from scipy.signal import lfilter

folder, days = Path(sys.argv[1]), int(sys.argv[2])
folder.mkdir()
random = np.random.default_rng(0)
for station in range(6):
    with open(folder / f"XX.S{station}.mseed", "wb") as file:
        for component in "ENZ":
            for day in range(days):
                # Red noise, whose differences take about a byte each, as a quiet station's do.
                counts = lfilter([1], [1, -0.98], random.normal(0, 30, 8_640_000)).astype(np.int32) + 1000
                header = {"network": "XX", "station": f"S{station}", "channel": f"HH{component}", "sampling_rate": 100}
                trace = Trace(counts, {**header, "starttime": UTCDateTime(2024, 1, 1) + day * 86400})
                trace.write(file, format="MSEED", encoding="STEIM2", reclen=4096)
