"""transformers and librosa over a process pool: python audio.py <case> <input> <output> <processes>.

The libraries are loaded and warmed once, before the pool forks, and each process keeps to one thread.
"""

import os
import sys
from multiprocessing import Pool

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

import numpy as np  # noqa: E402
import soundfile  # noqa: E402

case, inputs, outputs, processes = sys.argv[1:]

if case == "whisper":
    from transformers import WhisperFeatureExtractor

    extractor = WhisperFeatureExtractor()

    def features(waveform, rate):
        return extractor(waveform, sampling_rate=rate, return_tensors="np").input_features[0]
else:
    from librosa import power_to_db
    from librosa.feature import melspectrogram

    def features(waveform, rate):
        return power_to_db(melspectrogram(y=waveform, sr=rate))


def convert(name):
    values = features(*soundfile.read(os.path.join(inputs, name), dtype="float32"))
    np.save(os.path.join(outputs, f"{name}.npy"), np.ascontiguousarray(values))


if __name__ == "__main__":
    os.makedirs(outputs)
    first, *others = sorted(os.listdir(inputs))
    convert(first)
    with Pool(int(processes)) as pool:
        for _ in pool.imap_unordered(convert, others):
            pass
