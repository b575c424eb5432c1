"""The Python that people use today, spread over processes: python peers.py <recipe> <input> <output> <processes>."""

import os
import sys
from multiprocessing import Pool

import numpy as np
from PIL import Image

MLPERF_MEANS = np.array([123.68, 116.78, 103.94], np.float32)
TORCH_MEAN = np.array([0.485, 0.456, 0.406], np.float32).reshape(3, 1, 1)
TORCH_STD = np.array([0.229, 0.224, 0.225], np.float32).reshape(3, 1, 1)


def short_side(width, height, length=256):
    return (length, int(length * height / width)) if height > width else (int(length * width / height), length)


def mlperf_resnet50():
    import cv2

    cv2.setNumThreads(1)

    def convert(source, target):
        picture = cv2.cvtColor(cv2.imread(source), cv2.COLOR_BGR2RGB)
        width, height = short_side(picture.shape[1], picture.shape[0])
        picture = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
        left, top = (width - 224) // 2, (height - 224) // 2
        values = picture[top : top + 224, left : left + 224].astype(np.float32)
        values -= MLPERF_MEANS
        np.save(f"{target}.npy", np.clip(values.transpose(2, 0, 1), -128, 127).astype(np.int8, order="C"))

    return convert


def pillow_crop(source):
    picture = Image.open(source).convert("RGB")
    width, height = short_side(*picture.size)
    left, top = round((width - 224) / 2), round((height - 224) / 2)
    return np.asarray(picture.resize((width, height), Image.BILINEAR).crop((left, top, left + 224, top + 224)))


def ascend_aipp():
    """OpenCV takes chroma from one pixel of each block, where tensorprep takes the mean."""
    import cv2

    cv2.setNumThreads(1)

    def convert(source, target):
        planes = cv2.cvtColor(pillow_crop(source), cv2.COLOR_RGB2YUV_I420)
        planes[224:] = planes[224:].reshape(2, -1).T.reshape(112, 224)
        planes.tofile(f"{target}.bin")

    return convert


def torchvision_imagenet():
    """torchvision's steps in Pillow and numpy: the same bytes, without the seconds that importing torch takes."""

    def convert(source, target):
        values = pillow_crop(source).transpose(2, 0, 1).astype(np.float32, order="C")
        values /= 255
        values -= TORCH_MEAN
        values /= TORCH_STD
        np.save(f"{target}.npy", values)

    return convert


def phasenet():
    import obspy

    def convert(source, target):
        stream = obspy.read(source, format="MSEED")
        stream.detrend("constant").merge(fill_value=0).sort(["channel"])
        length = -(-max(len(trace) for trace in stream) // 3000) * 3000
        data = np.zeros((3, length))
        for row, trace in zip(data, stream):
            row[: len(trace)] = trace.data
        windows = data.reshape(3, -1, 3000)
        windows -= windows.mean(axis=2, keepdims=True)
        deviations = windows.std(axis=2, keepdims=True)
        windows /= np.where(deviations == 0, 1, deviations)
        for index, window in enumerate(windows.transpose(1, 2, 0).astype(np.float32, order="C")):
            np.save(f"{target}_{index:06}.npy", window[:, None, :])

    return convert


RECIPES = {
    "phasenet": phasenet,
    "mlperf-resnet50": mlperf_resnet50,
    "torchvision-imagenet": torchvision_imagenet,
    "ascend-aipp": ascend_aipp,
}
recipe, inputs, outputs, processes = sys.argv[1:]
convert_file = RECIPES[recipe]()


def convert_name(name):
    convert_file(os.path.join(inputs, name), os.path.join(outputs, name))


if __name__ == "__main__":
    os.makedirs(outputs)
    names = sorted(os.listdir(inputs))
    with Pool(int(processes)) as pool:
        for _ in pool.imap_unordered(convert_name, names, chunksize=max(1, min(32, len(names) // 64))):
            pass
