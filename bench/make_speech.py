"""Makes clips of 30 s with about the spectrum and rhythm of speech: python make_speech.py <folder> <clips>."""

import sys

import numpy as np
from scipy.io import wavfile
from scipy.signal import lfilter

RATE = 16_000

folder, clips = sys.argv[1:]
random = np.random.default_rng(0)
syllables = np.sin(np.arange(30 * RATE) * np.pi * 4 / RATE) ** 4 + 0.01
for index in range(int(clips)):
    sound = lfilter([1], [1, -1.8, 0.85], random.normal(0, 300, len(syllables))) * syllables
    wavfile.write(f"{folder}/{index:04}.wav", RATE, sound.astype(np.int16))
