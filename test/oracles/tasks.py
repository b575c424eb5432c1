"""The references for the tasks: pycocotools, SciPy's find_peaks and ObsPy's trigger."""

import contextlib
import csv
import io
from pathlib import Path

import numpy as np


def coco(cases, kind="bbox"):
    """The twelve figures for each [truth, detections]. Either may be the path of its JSON file."""
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    def figures(annotations, detections):
        truth = COCO(annotations if isinstance(annotations, str) else None)
        if not isinstance(annotations, str):
            truth.dataset = {"info": {}, **annotations}
            truth.createIndex()
        evaluation = COCOeval(truth, truth.loadRes(detections), kind)
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
        return evaluation.stats.tolist()

    with contextlib.redirect_stdout(io.StringIO()):
        return [figures(*case) for case in cases]


def peaks(curves, height, distance):
    from scipy.signal import find_peaks

    return [find_peaks(curve, height=height, distance=distance)[0].tolist() for curve in curves]


def triggers(curves, on, off):
    from obspy.signal.trigger import trigger_onset

    def picked(curve):
        return [int(start + curve[start : end + 1].argmax()) for start, end in trigger_onset(curve, on, off)]

    return [picked(np.array(curve)) for curve in curves]


def phasenet(model, waveforms, table, stride):
    """Each phase's picks and F1, from the raw records: overlapping windows are averaged before peaks are sought."""
    import onnxruntime
    from scipy.signal import find_peaks

    session = onnxruntime.InferenceSession(model)
    picks, right = {"P": [], "S": []}, {"P": 0, "S": 0}
    rows = sorted(csv.DictReader(Path(table).read_text().splitlines()), key=lambda row: row["fname"])
    for row in rows:
        record = np.load(Path(waveforms) / row["fname"])["data"].T
        record = record - record.mean(axis=1, keepdims=True)
        length = record.shape[1]
        padded = np.pad(record, ((0, 0), (0, 3000)))
        total, count = np.zeros_like(padded), np.zeros(padded.shape[1])
        for start in range(0, length - 3000 + stride, stride):
            window = padded[:, start : start + 3000]
            spread = window.std(axis=1, keepdims=True)
            window = (window - window.mean(axis=1, keepdims=True)) / np.where(spread == 0, 1, spread)
            feed = {session.get_inputs()[0].name: window.astype(np.float32)[None, :, :, None]}
            total[:, start : start + 3000] += session.run(None, feed)[0][0, :, :, 0]
            count[start : start + 3000] += 1
        curves = total[:, :length] / count[:length]
        for phase, curve, arrival in zip("PS", curves[1:], (int(row["itp"]), int(row["its"]))):
            found = find_peaks(curve, height=0.3, distance=50)[0]
            picks[phase] += [[row["fname"], int(sample)] for sample in found]
            right[phase] += bool(np.any(np.abs(found - arrival) <= 10))
    return {phase: {"picks": picks[phase], "f1": 2 * right[phase] / (len(picks[phase]) + len(rows))} for phase in "PS"}
