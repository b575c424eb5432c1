"""The Python that people use today, spread over processes: python peers.py <pipeline> <input> <output> <processes>."""

import os
import sys
from multiprocessing import Pool

import numpy as np

pipeline, inputs, outputs, processes = sys.argv[1:]

# Each recipe pays for its own libraries only.
if pipeline in ("phasenet", "seisbench-phasenet", "gpd"):
    import obspy
elif pipeline == "signal":
    from scipy.io import wavfile
elif pipeline != "array":
    from PIL import Image

    if pipeline not in ("torchvision-imagenet", "image", "huggingface"):
        import cv2

        cv2.setNumThreads(1)

RGB_MEANS = np.array([123.68, 116.78, 103.94], np.float32)
TORCH_MEAN = np.array([0.485, 0.456, 0.406], np.float32).reshape(3, 1, 1)
TORCH_STD = np.array([0.229, 0.224, 0.225], np.float32).reshape(3, 1, 1)


def short_side(width, height, length=256):
    return (length, int(length * height / width)) if height > width else (int(length * width / height), length)


def planes(pixels):
    return np.asarray(pixels).transpose(2, 0, 1).astype(np.float32, order="C")


def opencv_crop(picture, interpolation):
    width, height = short_side(picture.shape[1], picture.shape[0])
    left, top = (width - 224) // 2, (height - 224) // 2
    return cv2.resize(picture, (width, height), interpolation=interpolation)[top : top + 224, left : left + 224]


def pillow_crop(picture, length=256, rounding=round):
    width, height = short_side(*picture.size, length)
    left, top = rounding((width - 224) / 2), rounding((height - 224) / 2)
    return np.asarray(picture.resize((width, height), Image.BILINEAR).crop((left, top, left + 224, top + 224)))


def opencv_rgb(source):
    return cv2.cvtColor(cv2.imread(source), cv2.COLOR_BGR2RGB)


def pillow_rgb(source):
    return Image.open(source).convert("RGB")


def normalised(values, mean=TORCH_MEAN, std=TORCH_STD):
    values /= 255
    values -= mean
    values /= std
    return values


def mlperf_resnet50(source):
    values = opencv_crop(opencv_rgb(source), cv2.INTER_AREA).astype(np.float32)
    values -= RGB_MEANS
    return np.clip(values.transpose(2, 0, 1), -128, 127).astype(np.int8, order="C")


def mlperf_mobilenet(source):
    return normalised(opencv_crop(opencv_rgb(source), cv2.INTER_LINEAR).astype(np.float32), 0.5, 0.5)


def caffe_imagenet(source):
    values = planes(opencv_crop(cv2.imread(source), cv2.INTER_LINEAR))
    values -= RGB_MEANS[::-1, None, None]
    return values


def torchvision_imagenet(source):
    """torchvision's steps in Pillow and numpy: the same bytes, without the seconds that importing torch takes."""
    return normalised(planes(pillow_crop(pillow_rgb(source))))


def huggingface(source):
    """Likewise for transformers' ViT processor."""
    return normalised(planes(pillow_rgb(source).resize((224, 224), Image.BILINEAR)), 0.5, 0.5)


def image(source):
    from PIL import ImageOps

    picture = Image.open(source)
    ImageOps.exif_transpose(picture, in_place=True)
    values = planes(pillow_crop(picture.convert("RGB"), 224, int))
    values /= 255
    return values


def ascend_aipp(source):
    """OpenCV takes chroma from one pixel of each block, where tensorprep takes the mean."""
    yuv = cv2.cvtColor(pillow_crop(pillow_rgb(source)), cv2.COLOR_RGB2YUV_I420)
    yuv[224:] = yuv[224:].reshape(2, -1).T.reshape(112, 224)
    return yuv


def yolo_letterbox(source):
    picture = opencv_rgb(source)
    scale = 640 / max(picture.shape[:2])
    height, width = (round(length * scale) for length in picture.shape[:2])
    top, left = (640 - height) // 2, (640 - width) // 2
    margins = (top, 640 - height - top, left, 640 - width - left)
    values = planes(cv2.copyMakeBorder(cv2.resize(picture, (width, height)), *margins, 0, value=(114,) * 3))
    values /= 255
    return values


def mlperf_retinanet(source):
    """OpenCV stands in for torch's interpolation, and rounds a little differently."""
    values = np.empty((3, 800, 800), np.float32)
    for plane, target in zip(normalised(planes(pillow_rgb(source))), values):
        cv2.resize(plane, (800, 800), target)
    values /= np.float32(0.02079244094)
    return np.clip(values, -128, 127, out=values).astype(np.int8)


def phasenet(source):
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
    return iter(windows.transpose(1, 2, 0).astype(np.float32, order="C")[:, :, None, :])


def components(stream, order):
    return np.array([stream.select(component=letter)[0].data for letter in order], np.float64)


def seisbench_phasenet(source):
    data = components(obspy.read(source, format="MSEED").merge(), "ZNE")
    last = data.shape[1] - 3001
    for start in [*range(0, last, 1501), last]:
        window = data[:, start : start + 3001]
        window = window - window.mean(axis=1, keepdims=True)
        yield (window / (window.std(axis=1, ddof=1, keepdims=True) + 1e-10)).astype(np.float32)


def gpd(source):
    stream = obspy.read(source, format="MSEED").detrend("linear").filter("bandpass", freqmin=3, freqmax=20)
    data = np.ascontiguousarray(components(stream, "NEZ").T)
    windows = np.lib.stride_tricks.sliding_window_view(data, (400, 3))[::10, 0]
    return (windows / np.abs(windows).max(axis=(1, 2), keepdims=True)).astype(np.float32)


def signal(source):
    rate, counts = wavfile.read(source, mmap=True)
    for window in counts.reshape(-1, rate, 2):
        yield window.T.astype(np.float32, order="C") / 32768


def array(source):
    for sample in np.load(source, mmap_mode="r"):
        yield sample.T.astype(np.float32, order="C")


recipe = globals()[pipeline.replace("-", "_")]


def convert(name):
    """A recipe gives an array for one file, or an iterator for a file each."""
    result, target = recipe(os.path.join(inputs, name)), os.path.join(outputs, name)
    if pipeline == "ascend-aipp":
        result.tofile(f"{os.path.splitext(target)[0]}.bin")
    elif isinstance(result, np.ndarray):
        np.save(f"{target}.npy", result)
    else:
        for index, window in enumerate(result):
            np.save(f"{target}_{index:06}.npy", window)


if __name__ == "__main__":
    os.makedirs(outputs)
    names = sorted(os.listdir(inputs))
    with Pool(int(processes)) as pool:
        for _ in pool.imap_unordered(convert, names, chunksize=max(1, min(32, len(names) // 64))):
            pass
