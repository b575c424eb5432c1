"""OpenCV's YUV decoder, and numpy's half precision, as oracles."""

import cv2
import numpy as np
from arrays import digest, pack, unpack


def decoded(data, height, width, name):
    return pack(
        cv2.cvtColor(unpack(data).reshape(height * 3 // 2, width), getattr(cv2, f"COLOR_YUV2RGB_{name}")).ravel()
    )


def excess_error(pairs):
    """How much further, at worst, an NV12 file decodes from its 224 x 224 RGB twin than OpenCV's own encoding does."""

    def excess(nv12_path, rgb_path):
        rgb = np.fromfile(rgb_path, np.uint8).reshape(224, 224, 3)
        ours = cv2.cvtColor(np.fromfile(nv12_path, np.uint8).reshape(336, 224), cv2.COLOR_YUV2RGB_NV12)
        theirs = cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420), cv2.COLOR_YUV2RGB_I420)
        return np.abs(ours.astype(int) - rgb).mean() - np.abs(theirs.astype(int) - rgb).mean()

    return max(excess(*pair) for pair in pairs)


def half_precision(mean, minimum, reciprocal):
    centred = (np.arange(256)[:, None] - np.array(mean)).astype(np.float16)
    return digest((centred - np.float32(minimum).astype(np.float16)) * np.float32(reciprocal).astype(np.float16))
