"""Recordings for tests: espeak-ng's speech and plain noises, saved as recorders save them."""

import io
import subprocess
import wave
from functools import cache

import av
import numpy as np

from tests.support.tools import require

RATE = 22_050
"""espeak-ng's own."""


@cache
def spoken(text, voice="en-us"):
    command = [require("espeak-ng"), "-v", voice, "-s", "150", "--stdout", "--stdin"]
    with wave.open(
        io.BytesIO(subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout)
    ) as wav:
        return np.frombuffer(wav.readframes(RATE * 600), np.int16) / 32768


def silence(seconds):
    return np.zeros(int(seconds * RATE))


def noises(seconds, seed=0):
    """Sounds with no voice in them, by name."""
    white = np.random.default_rng(seed).normal(0, 0.2, int(seconds * RATE))
    time, spectrum = np.arange(len(white)) / RATE, np.fft.rfft(white)
    rumble = np.fft.irfft(spectrum / np.arange(1, len(spectrum) + 1).clip(100))
    notes = 220 * 2 ** (np.random.default_rng(seed).integers(0, 24, int(seconds * 4) + 1) / 12)
    return {
        "silence": silence(seconds),
        "hiss": white / 100,
        "static": white,
        "rumble": rumble / abs(rumble).max(),
        "hum": sum(np.sin(2 * np.pi * 50 * harmonic * time) / harmonic for harmonic in (1, 2, 3, 5)) / 4,
        "typing": white * np.exp(-(time % 0.17) * 200) * 3,
        "tune": np.sin(2 * np.pi * notes[(time * 4).astype(int)] * time) * np.exp(-(time % 0.25) * 8) / 2,
    }


def saved(samples, container="wav", codec="pcm_s16le", rate=RATE, layout="mono", **options):
    with av.open(file := io.BytesIO(), "w", container, options) as output:
        stream = output.add_stream(codec, rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(samples.clip(-1, 1).astype(np.float32)[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def film():
    """One picture, and no sound."""
    with av.open(file := io.BytesIO(), "w", "mp4") as output:
        stream = output.add_stream("mpeg4", 25, width=16, height=16)
        output.mux([*stream.encode(av.VideoFrame(16, 16, "yuv420p")), *stream.encode(None)])
    return file.getvalue()
