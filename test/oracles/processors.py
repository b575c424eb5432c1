"""transformers' image processors as an oracle. Its torchvision backend needs a Python that has torch."""

import numpy as np
import transformers
from arrays import digest, unpack
from PIL import Image


def outputs(suffix, configs, pictures):
    """For each config and picture, the shape and digest of each output."""
    images = [Image.fromarray(unpack(data).reshape(shape)) for shape, data in pictures]

    def results(config, image):
        processor = getattr(transformers, config["image_processor_type"] + suffix).from_dict(config)
        arrays = processor(image, return_tensors="np")
        return {name: [array.shape[1:], digest(np.ascontiguousarray(array))] for name, array in arrays.items()}

    return [[results(config, image) for image in images] for config in configs]
