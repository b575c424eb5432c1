"""torchvision's decode_jpeg and its transforms on uint8: python torch_uint8.py <case> <input> <output> <processes>."""

import os
import sys
from multiprocessing import Pool

import numpy as np
import torch
from torchvision.io import ImageReadMode, decode_jpeg, read_file
from torchvision.transforms import v2

_, inputs, outputs, processes = sys.argv[1:]
torch.set_num_threads(1)
transform = v2.Compose(
    [
        v2.Resize(256, antialias=True),
        v2.CenterCrop(224),
        v2.ToDtype(torch.float32, scale=True),
        v2.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225], inplace=True),
    ]
)


def convert(name):
    picture = decode_jpeg(read_file(os.path.join(inputs, name)), ImageReadMode.RGB)
    np.save(os.path.join(outputs, f"{name}.npy"), transform(picture).contiguous().numpy())


if __name__ == "__main__":
    os.makedirs(outputs)
    with Pool(int(processes)) as pool:
        for _ in pool.imap_unordered(convert, sorted(os.listdir(inputs)), chunksize=32):
            pass
