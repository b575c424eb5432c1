"""OpenCV and Pillow as oracles."""

import io

import cv2
import numpy as np
from arrays import digest, pack, unpack
from PIL import Image

OPENCV = {"linear": cv2.INTER_LINEAR, "area": cv2.INTER_AREA, "nearest": cv2.INTER_NEAREST}


def resize(picture, height, width, method):
    library, name = method.split("-")
    if library == "opencv":
        return cv2.resize(picture, (width, height), interpolation=OPENCV[name])
    return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling[name.upper()]))


def resized(noise, method, groups):
    """A digest for each group of cases. A case's picture is the start of the noise."""
    noise = unpack(noise)
    return [digest(*(resize(noise[: h * w * 3].reshape(h, w, 3), *to, method) for h, w, *to in g)) for g in groups]


def decode(data, like):
    if like == "pillow":
        return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)[:, :, ::-1]


def described(data):
    """A file, with the shape and digest of what each library makes of it."""
    decoded = {like: decode(data, like) for like in ("opencv", "pillow")}
    return {"file": pack(data), **{like: [*pixels.shape, digest(pixels)] for like, pixels in decoded.items()}}


def scene(height, width, seed=0):
    random = np.random.default_rng(seed)
    coarse = Image.fromarray(random.integers(0, 256, (height // 5 + 1, width // 5 + 1, 3), np.uint8))
    return np.asarray(coarse.resize((width, height), Image.BICUBIC)) ^ random.integers(
        0, 8, (height, width, 3), np.uint8
    )


def pillow_file(picture, form, **options):
    file = io.BytesIO()
    picture.save(file, form, **options)
    return file.getvalue()


def opencv_file(pixels, extension, *options):
    return cv2.imencode(extension, pixels, options)[1].tobytes()


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def jpeg_forms():
    pixels = scene(53, 75)
    picture, small = Image.fromarray(pixels), Image.fromarray(scene(19, 26))
    plain = pillow_file(small, "JPEG")
    frame = plain.index(b"\xff\xc0")
    sampling = cv2.IMWRITE_JPEG_SAMPLING_FACTOR
    files = {
        **{
            n: opencv_file(pixels, ".jpg", sampling, getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{n}"))
            for n in ("444", "422", "420", "440", "411")
        },
        "optimised": pillow_file(picture, "JPEG", optimize=True, quality=100),
        "progressive": pillow_file(picture, "JPEG", progressive=True),
        "restarts": pillow_file(picture, "JPEG", restart_marker_blocks=2),
        "grey": pillow_file(picture.convert("L"), "JPEG"),
        "cmyk": pillow_file(Image.fromarray(np.dstack([scene(19, 26), scene(19, 26, 1)[..., 0]]), "CMYK"), "JPEG"),
        "one pixel": pillow_file(picture.crop((0, 0, 1, 1)), "JPEG"),
        "strip": pillow_file(picture.resize((3, 400)), "JPEG"),
        "stray bytes": plain[:frame] + b"\x01\x02\x03" + plain[frame:],
        "unknown JFIF revision": plain[:11] + b"\x03\x07" + plain[13:],
        "bytes before the end": plain[:-2] + b"\x11" * 20 + plain[-2:],
        "bytes after the end": plain + b"trailer",
        "short scan": plain[:-40] + plain[-2:],
        **{f"orientation {n}": pillow_file(small, "JPEG", exif=turned(n)) for n in range(2, 9)},
    }
    return {name: described(data) for name, data in files.items()}
