"""OpenCV and Pillow as oracles."""

import io

import cv2
import numpy as np
from arrays import digest, pack, unpack
from PIL import Image


def resize(picture, height, width, method):
    library, name = method.split("-")
    if library == "opencv":
        # Intel's IPP has a cubic of its own. The other methods are held against OpenCV as people run it.
        cv2.ipp.setUseIPP(name != "cubic")
        return cv2.resize(picture, (width, height), interpolation=getattr(cv2, f"INTER_{name.upper()}"))
    return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling[name.upper()]))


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


def other_forms():
    rgb = scene(13, 18)
    picture, alpha = Image.fromarray(rgb), scene(13, 18, 1)[..., :1]
    rgba = Image.fromarray(np.dstack([rgb, alpha]))
    deep = rgb.astype(np.uint16) * 256 + scene(13, 18, 2)
    modes = {"RGB": picture, "RGBA": rgba, **{mode: rgba.convert(mode) for mode in ("L", "LA", "1", "CMYK")}}
    modes["P"] = picture.quantize(100)
    taken = {"PNG": "RGB RGBA L LA 1 P", "BMP": "RGB RGBA L 1 P", "TIFF": "RGB RGBA L LA 1 P CMYK", "GIF": "P L"}
    files = {f"{form} {mode}": pillow_file(modes[mode], form) for form in taken for mode in taken[form].split()}
    bmp = files["BMP RGB"]
    files |= {
        "BMP top-down": bmp[:22] + (-13).to_bytes(4, "little", signed=True) + bmp[26:],
        "BMP with alpha masks": opencv_file(np.dstack([rgb, alpha]), ".bmp"),
        "PNG with a transparent colour": pillow_file(modes["P"], "PNG", transparency=3),
        "GIF with a transparent colour": pillow_file(modes["P"], "GIF", transparency=3),
        "PNG 4-bit": pillow_file(picture.quantize(16), "PNG", bits=4),
        "TIFF LZW": pillow_file(picture, "TIFF", compression="tiff_lzw"),
        "TIFF JPEG": pillow_file(picture, "TIFF", compression="jpeg"),
        "WEBP lossy": pillow_file(picture, "WEBP"),
        "WEBP lossless": pillow_file(picture, "WEBP", lossless=True),
        "WEBP alpha": pillow_file(rgba, "WEBP"),
    }
    for extension in ("png", "tiff"):
        files[f"{extension} 16-bit RGB"] = opencv_file(deep, f".{extension}")
        files[f"{extension} 16-bit grey"] = opencv_file(deep[..., 0], f".{extension}")
    files["png 16-bit RGBA"] = opencv_file(np.dstack([deep, deep[..., :1]]), ".png")
    for form in ("PNG", "WEBP", "TIFF"):
        files |= {f"{form} orientation {n}": pillow_file(picture, form, exif=turned(n)) for n in (3, 6)}
    return {name: described(data) for name, data in files.items()}


def greys(noise):
    pixels = unpack(noise).reshape(1, -1, 3)
    return {
        "opencv": digest(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)),
        "pillow": digest(Image.fromarray(pixels).convert("L")),
    }


def letterbox(picture, box):
    ratio = min(box[0] / picture.shape[0], box[1] / picture.shape[1])
    height, width = (round(side * ratio) for side in picture.shape[:2])
    top, left = (box[0] - height) // 2, (box[1] - width) // 2
    margins = top, box[0] - height - top, left, box[1] - width - left
    boxed = cv2.copyMakeBorder(cv2.resize(picture, (width, height)), *margins, cv2.BORDER_CONSTANT, value=(114,) * 3)
    return boxed.transpose(2, 0, 1).astype(np.float32) / 255


def letterboxed(noise, cases):
    return [digest(letterbox(unpack(noise)[: h * w * 3].reshape(h, w, 3), box)) for h, w, *box in cases]


def interpolated(noise, height, width, size):
    picture = unpack(noise).reshape(height, width, 3).astype(np.float32) / 255
    return pack(cv2.resize(picture, size[::-1]).astype("<f8").tobytes())


def by_recipe(path, recipe):
    """A tensor as a script of one's own would make it."""
    with open(path, "rb") as file:
        picture = np.ascontiguousarray(decode(file.read(), recipe.get("like", "pillow")))
    (height, width), (crop_height, crop_width) = picture.shape[:2], recipe["crop"]
    short = recipe.get("shortSide")
    size = recipe.get("size") or (int(short * height / min(height, width)), int(short * width / min(height, width)))
    whole = round if recipe.get("halfEven") else int
    top, left = whole((size[0] - crop_height) / 2), whole((size[1] - crop_width) / 2)
    picture = resize(picture, *size, recipe["method"])[top : top + crop_height, left : left + crop_width]
    real = np.dtype(recipe.get("precision", "float32")).type
    values = picture[..., :: -1 if recipe.get("bgr") else 1].astype(real) / real(recipe.get("divisor", 1))
    values = (values - real(recipe.get("mean", 0))) / real(recipe.get("std", 1))
    if "scale" in recipe:
        limits = np.iinfo(recipe["dtype"])
        levels = getattr(np, recipe["rounding"])(values / real(recipe["scale"])) + recipe["zeroPoint"]
        values = np.clip(levels, limits.min, limits.max)
    return np.ascontiguousarray(values.transpose(2, 0, 1) if recipe.get("chw") else values, recipe["dtype"])


def write_by_recipe(paths, recipe, folder):
    for path in paths:
        np.save(f"{folder}/{path.split('/')[-1].split('.')[0]}.npy", by_recipe(path, recipe))
