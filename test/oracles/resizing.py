"""Resizing by OpenCV, Pillow and torchvision. torch and Pillow 13 are needed only to record their answers."""

import cv2
import numpy as np
import PIL
from arrays import digest, pack, unpack
from PIL import Image

# Intel's IPP, to which OpenCV's x86 builds hand some resizing, gives other bytes than OpenCV's own code.
cv2.ipp.setUseIPP(False)


def resize(picture, height, width, method):
    library, name = method.split("-")
    if library == "opencv":
        return cv2.resize(picture, (width, height), interpolation=getattr(cv2, f"INTER_{name.upper()}"))
    if library == "pillow":
        return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling[name.upper()]))
    import torch
    from torchvision.transforms import v2

    planes = torch.from_numpy(np.atleast_3d(picture).copy()).permute(2, 0, 1)
    made = v2.functional.resize(planes, [height, width], v2.InterpolationMode(name), antialias=True)
    return made.permute(1, 2, 0).contiguous().numpy()


def resized(noise, method, groups, pillow=12):
    """A digest for each group of cases. A case's picture is the start of the noise."""
    assert not method.startswith("pillow") or PIL.__version__.startswith(f"{pillow}.")
    noise = unpack(noise)
    return [digest(*(resize(noise[: h * w * 3].reshape(h, w, 3), *to, method) for h, w, *to in g)) for g in groups]


def resized_grey(noise, dtype, method, cases):
    noise = unpack(noise).view(dtype)
    return [digest(resize(noise[: h * w].reshape(h, w), *to, method)) for h, w, *to in cases]


def antialiased(noise, height, width, size):
    import torch

    planes = torch.from_numpy(unpack(noise).reshape(height, width, 3).copy()).permute(2, 0, 1)[None] / 255
    made = torch.nn.functional.interpolate(planes.contiguous(), size, mode="bilinear", antialias=True)
    return pack(made.numpy().astype(np.float64))


def detr_sizes(sizes, shortest, longest):
    from transformers.image_transforms import get_size_with_aspect_ratio

    return [get_size_with_aspect_ratio(size, shortest, longest) for size in sizes]


def torchvision_sizes(sizes, shortest, longest):
    import torch
    from torchvision.transforms import v2

    return [v2.Resize(shortest, max_size=longest)(torch.empty(1, *size)).shape[1:] for size in sizes]


def yolox(noise, cases):
    """YOLOX's preproc, for pictures that were decoded as BGR."""
    digests = []
    for height, width, *box in cases:
        picture = unpack(noise)[: height * width * 3].reshape(height, width, 3)[:, :, ::-1]
        ratio = min(box[0] / height, box[1] / width)
        small = cv2.resize(picture, (int(width * ratio), int(height * ratio)), interpolation=cv2.INTER_LINEAR)
        canvas = np.full((*box, 3), 114, np.float32)
        canvas[: small.shape[0], : small.shape[1]] = small
        digests.append(digest(canvas.transpose(2, 0, 1)))
    return digests
