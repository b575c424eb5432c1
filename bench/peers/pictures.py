"""Lean OpenCV and Pillow scripts over a process pool: python pictures.py <case> <input> <output> <processes>."""

import os
import sys
from multiprocessing import Pool

import numpy as np

case, inputs, outputs, processes = sys.argv[1:]

# Each recipe pays for its own libraries only.
PILLOW_ALONE = ("torchvision-imagenet", "image", "huggingface")
if case in (*PILLOW_ALONE, "ascend-aipp", "mlperf-retinanet"):
    from PIL import Image, ImageOps
if case not in PILLOW_ALONE:
    import cv2

    cv2.setNumThreads(1)

RGB_MEANS = np.array([123.68, 116.78, 103.94], np.float32).reshape(3, 1, 1)
TORCH_MEAN = np.array([0.485, 0.456, 0.406], np.float32).reshape(3, 1, 1)
TORCH_STD = np.array([0.229, 0.224, 0.225], np.float32).reshape(3, 1, 1)


def short_side(width, height, length=256):
    return (length, int(length * height / width)) if height > width else (int(length * width / height), length)


def planes(pixels):
    """Transposing first lets numpy do the arithmetic on long runs."""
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
    return cv2.imread(source, cv2.IMREAD_COLOR_RGB)


def as_rgb(picture):
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def pillow_rgb(source):
    return as_rgb(Image.open(source))


def normalised(values, mean=TORCH_MEAN, std=TORCH_STD):
    values /= 255
    values -= mean
    values /= std
    return values


def mlperf_resnet50(source):
    values = planes(opencv_crop(opencv_rgb(source), cv2.INTER_AREA))
    values -= RGB_MEANS
    return np.clip(values, -128, 127, out=values).astype(np.int8)


def mlperf_mobilenet(source):
    return normalised(opencv_crop(opencv_rgb(source), cv2.INTER_LINEAR).astype(np.float32), 0.5, 0.5)


def caffe_imagenet(source):
    values = planes(opencv_crop(cv2.imread(source), cv2.INTER_LINEAR))
    values -= RGB_MEANS[::-1]
    return values


def torchvision_imagenet(source):
    """torchvision's steps in Pillow and numpy: the same bytes, without the seconds that importing torch takes."""
    return normalised(planes(pillow_crop(pillow_rgb(source))))


def huggingface(source):
    """Likewise for transformers' ViT processor."""
    return normalised(planes(pillow_rgb(source).resize((224, 224), Image.BILINEAR)), 0.5, 0.5)


def image(source):
    picture = Image.open(source)
    ImageOps.exif_transpose(picture, in_place=True)
    values = planes(pillow_crop(as_rgb(picture), 224, int))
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


# The cases that are named after their input use MLPerf's ResNet-50 recipe.
recipe = mlperf_resnet50 if case in ("12-megapixel", "png") else globals()[case.replace("-", "_")]


def convert(name):
    result, target = recipe(os.path.join(inputs, name)), os.path.join(outputs, name)
    if case == "ascend-aipp":
        result.tofile(f"{os.path.splitext(target)[0]}.bin")
    else:
        np.save(f"{target}.npy", result)


if __name__ == "__main__":
    os.makedirs(outputs)
    names = sorted(os.listdir(inputs))
    with Pool(int(processes)) as pool:
        for _ in pool.imap_unordered(convert, names, chunksize=max(1, min(32, len(names) // 64))):
            pass
