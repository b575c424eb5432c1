"""From files to a score, as a lean script does it: python whole.py <case> <input> <model> <processes>.

Each process has one single-threaded session. The script is given the recipe, and writes no tensor.
"""

import json
import os
import sys
from multiprocessing import Pool

import numpy as np

case, inputs, model_path, processes = sys.argv[1:]
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Each job pays for its own libraries only.
if model_path.endswith(".tflite"):
    from ai_edge_litert.interpreter import Interpreter
else:
    import onnxruntime
if case == "phasenet-picks":
    import obspy
    from scipy.signal import find_peaks
elif not case.startswith("regressor"):
    import cv2

    cv2.setNumThreads(1)
if case == "deeplab":
    from PIL import Image

BGR_MEANS = np.array([103.94, 116.78, 123.68], np.float32).reshape(3, 1, 1)
VOC_CLASSES = 21
run = None


def load():
    global run
    if model_path.endswith(".onnx"):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(model_path, options)
        name = session.get_inputs()[0].name

        def run(batch):
            return session.run(None, {name: batch})[0]

        return
    interpreter = Interpreter(model_path, num_threads=1)
    interpreter.allocate_tensors()
    first, last = interpreter.get_input_details()[0]["index"], interpreter.get_output_details()[0]["index"]

    def run(batch):
        interpreter.set_tensor(first, batch)
        interpreter.invoke()
        return interpreter.get_tensor(last)


def mapped(work, items):
    with Pool(int(processes), load) as pool:
        yield from pool.imap(work, items, chunksize=max(1, min(32, len(items) // 64)))


def cropped(name, size, colours):
    picture = cv2.imread(f"{inputs}/pictures/{name}", colours)
    height, width = picture.shape[:2]
    side = int(size / 0.875)
    width, height = (side, int(side * height / width)) if height > width else (int(side * width / height), side)
    left, top = (width - size) // 2, (height - size) // 2
    return cv2.resize(picture, (width, height))[top : top + size, left : left + size]


def classified(name):
    if case.startswith("squeezenet"):
        values = cropped(name, 224, cv2.IMREAD_COLOR).transpose(2, 0, 1).astype(np.float32, order="C")
        values -= BGR_MEANS
        return run(values.astype(np.float16)[None]).argmax()
    pixels = cropped(name, 224 if case.startswith("mobilenet-v2") else 128, cv2.IMREAD_COLOR_RGB)
    return run(pixels[None]).argmax() - 1


def top1():
    with open(f"{inputs}/labels.txt") as file:
        names, labels = zip(*(line.split() for line in file))
    return np.mean([found == int(label) for found, label in zip(mapped(classified, names), labels)])


STRIDES = np.concatenate([np.full((416 // stride) ** 2, stride) for stride in (8, 16, 32)])[:, None]
CELLS = np.concatenate([np.indices((416 // stride,) * 2)[::-1].reshape(2, -1).T for stride in (8, 16, 32)])


def detected(name):
    picture = cv2.imread(f"{inputs}/pictures/{name}")
    scale = 416 / max(picture.shape[:2])
    height, width = (int(length * scale) for length in picture.shape[:2])
    canvas = np.full((1, 3, 416, 416), 114, np.float32)
    canvas[0, :, :height, :width] = cv2.resize(picture, (width, height)).transpose(2, 0, 1)
    rows = run(canvas)[0]
    places = np.flatnonzero(rows[:, 4] >= 0.01)
    classes = rows[places, 5:].argmax(axis=1)
    scores = rows[places, 4] * rows[places, 5 + classes]
    sizes = np.exp(rows[places, 2:4]) * STRIDES[places]
    boxes = np.hstack([(rows[places, :2] + CELLS[places]) * STRIDES[places] - sizes / 2, sizes]) / scale
    kept = list(cv2.dnn.NMSBoxesBatched(boxes, scores, classes.astype(np.int32), 0.01, 0.65))
    return boxes[kept], scores[kept], classes[kept]


def mean_ap():
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    truth = COCO(f"{inputs}/instances.json")
    images, categories = truth.dataset["images"], np.array(sorted(truth.getCatIds()))
    found = zip(images, mapped(detected, [image["file_name"] for image in images]))
    rows = [
        np.column_stack([np.full(len(boxes), image["id"]), boxes, scores, categories[classes]])
        for image, (boxes, scores, classes) in found
    ]
    evaluation = COCOeval(truth, truth.loadRes(np.concatenate(rows)), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation.stats[0]


def confusion(name):
    picture = cv2.resize(cv2.imread(f"{inputs}/pictures/{name}", cv2.IMREAD_COLOR_RGB), (257, 257))
    classes = run(picture[None].astype(np.float32) / 127.5 - 1)[0].argmax(axis=2).astype(np.uint8)
    mask = np.asarray(Image.open(f"{inputs}/masks/{os.path.splitext(name)[0]}.png"))
    classes = cv2.resize(classes, mask.shape[::-1], interpolation=cv2.INTER_NEAREST)
    counts = np.bincount((mask.astype(np.uint16) * VOC_CLASSES + classes).ravel(), minlength=VOC_CLASSES**2)
    return counts[: VOC_CLASSES**2].reshape(VOC_CLASSES, VOC_CLASSES)


def mean_iou():
    counts = sum(mapped(confusion, sorted(os.listdir(f"{inputs}/pictures"))))
    unions = counts.sum(axis=0) + counts.sum(axis=1) - counts.diagonal()
    return np.mean(counts.diagonal()[unions > 0] / unions[unions > 0])


def picked(name):
    stream = obspy.read(f"{inputs}/{name}", format="MSEED")
    windows = np.stack([stream.select(component=letter)[0].data.reshape(-1, 3000) for letter in "ENZ"], axis=1)
    curves = np.empty((2, len(windows), 3000), np.float32)
    for index, window in enumerate(windows):
        values = window - window.mean(axis=1, keepdims=True)
        values /= values.std(axis=1, keepdims=True)
        curves[:, index] = run(values.astype(np.float32)[None, :, :, None])[0, 1:, :, 0]
    return sum(len(find_peaks(curve.ravel(), height=0.3, distance=50)[0]) for curve in curves)


def picks():
    return sum(mapped(picked, sorted(os.listdir(inputs))))


def r_squared():
    """One process and large batches, since all the rows fit in memory."""
    load()
    if case == "regressor-csv":
        rows = np.loadtxt(f"{inputs}/rows.csv", delimiter=",", skiprows=1)
        features, targets = rows[:, :-1].astype(np.float32), rows[:, -1]
    else:
        arrays = np.load(f"{inputs}/rows.npz")
        features, targets = arrays["x"], arrays["y"].astype(np.float64)
    found = np.concatenate([run(batch)[:, 0] for batch in np.array_split(features, len(features) // 4096 + 1)])
    return 1 - np.sum((found - targets) ** 2) / np.sum((targets - targets.mean()) ** 2)


if __name__ == "__main__":
    jobs = {"yolox": mean_ap, "deeplab": mean_iou, "phasenet": picks, "regressor": r_squared}
    job = jobs.get(case.split("-")[0], top1)
    print(json.dumps([float(job())]))
