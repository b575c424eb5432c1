"""The references for tags, embeddings, pictures and texts: scikit-learn, scikit-image and jiwer."""

import base64

import numpy as np


def multi_label(cases):
    from sklearn.metrics import average_precision_score, f1_score

    def figures(truth, scores):
        truth, scores = np.array(truth), np.array(scores)
        return {
            "map": average_precision_score(truth, scores),
            "macroF1": f1_score(truth, scores > 0.5, average="macro", zero_division=0),
        }

    return [figures(**case) for case in cases]


def embedding(cases):
    from scipy.optimize import brentq
    from sklearn.metrics import roc_curve
    from sklearn.metrics.pairwise import cosine_similarity

    def figures(labels, vectors):
        labels, cosines = np.array(labels), cosine_similarity(vectors)
        first, second = np.triu_indices(len(labels), 1)
        accepted, found, _ = roc_curve(labels[first] == labels[second], cosines[first, second])
        np.fill_diagonal(cosines, -2)
        return {
            "recall1": (labels[cosines.argmax(1)] == labels).mean(),
            "eer": brentq(lambda rate: 1 - rate - np.interp(rate, accepted, found), 0, 1),
        }

    return [figures(**case) for case in cases]


def restoration(cases):
    from skimage.color import rgb2ycbcr
    from skimage.metrics import peak_signal_noise_ratio, structural_similarity

    def figures(shape, target, restored, luma, border, window):
        def picture(data):
            pixels = np.frombuffer(base64.b64decode(data), np.uint8).reshape(shape)
            pixels = rgb2ycbcr(pixels)[..., :1] if luma else pixels
            return pixels[border : shape[0] - border, border : shape[1] - border]

        pair = picture(target), picture(restored)
        gaussian = {"gaussian_weights": True, "use_sample_covariance": False} if window == "gaussian" else {}
        return {
            "psnr": peak_signal_noise_ratio(*pair, data_range=255),
            "ssim": structural_similarity(*pair, data_range=255, channel_axis=2, **gaussian),
        }

    return [figures(**case) for case in cases]


def text(cases):
    import jiwer

    return [{"cer": jiwer.cer(truths, given), "wer": jiwer.wer(truths, given)} for truths, given in cases]


def encoded(masks):
    """Each [counts or polygons, height, width] in COCO's compressed form."""
    from pycocotools import mask

    def one(shape, height, width):
        if isinstance(shape[0], list):
            return mask.merge(mask.frPyObjects(shape, height, width))
        runs = mask.frPyObjects({"counts": shape, "size": [height, width]}, height, width)
        return mask.encode(mask.decode(runs))

    return [one(*each)["counts"].decode() for each in masks]
