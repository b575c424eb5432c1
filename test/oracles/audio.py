"""librosa, torchaudio and transformers as oracles for audio features. Each answer is a shape and its float32 values.

Recording the answers of torchaudio and of AST needs a Python with torchaudio, named by TENSORPREP_PYTHON.
"""

import numpy as np
from arrays import pack, unpack


def import_librosa():
    """Without numba's compiler, which takes half a minute in a new environment."""
    import numba

    numba.config.DISABLE_JIT = True
    # guvectorize ignores that switch, and then fails on its uncompiled helpers. No feature here uses such a function.
    numba.guvectorize = lambda *_, **__: lambda function: function
    import librosa

    return librosa


def answer(values):
    values = np.ascontiguousarray(values, "<f4")
    return {"shape": values.shape, "values": pack(values.tobytes())}


def librosa_features(values, rate):
    librosa = import_librosa()
    y = unpack(values, "<f8")
    short = {"n_fft": 63, "win_length": 40, "hop_length": 300, "window": "hamming", "center": False}
    bands = librosa.feature.melspectrogram(y=y, sr=rate)
    htk = {"n_fft": 400, "hop_length": 160, "pad_mode": "reflect", "n_mels": 12, "fmin": 50, "fmax": 7000}
    htk = librosa.feature.melspectrogram(y=y, sr=rate, htk=True, norm=None, **htk)
    return [
        answer(librosa.power_to_db(bands)),
        answer(librosa.feature.mfcc(y=y, sr=rate, lifter=22)),
        answer(librosa.amplitude_to_db(np.abs(librosa.stft(y, **short)), ref=np.max)),
        answer(librosa.power_to_db(htk, top_db=None)),
    ]


def torchaudio_features(values, rate):
    import torch
    from torchaudio import transforms
    from torchaudio.compliance import kaldi

    y = torch.tensor(unpack(values, "<f8"), dtype=torch.float32)[None]
    return [
        answer(transforms.AmplitudeToDB()(transforms.MelSpectrogram(rate, n_mels=32)(y))[0]),
        answer(transforms.MFCC(rate)(y)[0]),
        answer(kaldi.fbank(y, sample_frequency=rate).T),
        answer(kaldi.mfcc(y, sample_frequency=rate).T),
    ]


def extracted(waveform, config, call):
    import transformers

    kind = getattr(transformers, config.get("feature_extractor_type", "Wav2Vec2FeatureExtractor"))
    extractor = kind.from_dict(config)
    features = extractor(waveform.astype(np.float32), sampling_rate=extractor.sampling_rate, **call)
    return answer(features[extractor.model_input_names[0]][0])


def transformers_features(values, cases):
    return [extracted(unpack(values, "<f8"), config, call) for config, call in cases]


def speech(path):
    """librosa's decibels and Whisper's features of a real recording."""
    import soundfile

    librosa = import_librosa()
    y, rate = soundfile.read(path, dtype="float32")
    decibels = librosa.power_to_db(librosa.feature.melspectrogram(y=y, sr=rate))
    return [answer(decibels), extracted(y, {"feature_extractor_type": "WhisperFeatureExtractor"}, {})]
