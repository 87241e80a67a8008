"""Measures the word error rate and the time of speech to text, on a real repository's commit subjects.

python -m benchmarks.speech [--subjects N] [--models NAME...] [--show] REPOSITORY

It needs espeak-ng, and `pip install piper-tts jiwer`. With --show, each clip that was misheard is listed.

The subjects are the newest of six or more plain words, saved as webm; Piper's voice is ljspeech. Case and punctuation
are ignored, but "call backs" for "callbacks" counts as wrong.
"""

import argparse
import asyncio
import os
import re
import statistics
import time
from contextlib import suppress
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import jiwer
import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice

from relay_events.errors import Refused
from relay_events.git.program import Git
from relay_events.speech.child import decoding, whisper
from relay_events.speech.model_source import ModelSource
from relay_events.speech.transcribe import in_child
from relay_events.state_folder import relay_home
from tests.support import voices

PIPER = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
TIMED = 3


def subjects(repository: Path, count: int) -> list[str]:
    """The newest of six words or more that hold only letters, since nobody says a path or a version one way."""
    lines = Git(repository)("log", "--no-merges", "--format=%s").splitlines()
    return [line for line in dict.fromkeys(lines) if re.fullmatch(r"([A-Za-z]+ ){5,}[A-Za-z]+\.?", line)][:count]


def clips(lines: list[str]) -> dict[str, list[bytes]]:
    """For each voice, as a browser would record them."""
    piper = PiperVoice.load(hf_hub_download(*PIPER), hf_hub_download(PIPER[0], f"{PIPER[1]}.json"))
    said = {
        "Piper": [np.concatenate([part.audio_float_array for part in piper.synthesize(line)]) for line in lines],
        "espeak-ng": [voices.spoken(line) for line in lines],
    }
    return {voice: [voices.saved(each, "webm", "libopus", 48_000) for each in made] for voice, made in said.items()}


def heard(model: whisper.WhisperModel, clip: bytes) -> str:
    with suppress(Refused):
        return whisper.words_of(model, whisper.speech_in(decoding.decode(clip)), None)
    return ""


def plain(text: str) -> str:
    return " ".join(re.findall(r"[\w']+", text.lower()))


def timed(source: ModelSource, clip: bytes) -> tuple[float, float, float]:
    """The clip's length, and the wall and processor time of the whole child process."""
    before, started = sum(os.times()[2:4]), time.monotonic()
    asyncio.run(in_child("transcribe", source, None, clip))
    return len(decoding.decode(clip)) / decoding.RATE, time.monotonic() - started, sum(os.times()[2:4]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--subjects", type=int, default=40)
    parser.add_argument("--models", nargs="+", default=["tiny", "base", "small"])
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    made = clips(lines := subjects(options.repository, options.subjects))
    noises = [voices.saved(noise) for seed in range(3) for noise in voices.noises(4 + 3 * seed, seed).values()]
    print(f"{len(lines)} subjects, {sum(len(line.split()) for line in lines)} words", flush=True)
    for name in options.models:
        source = ModelSource.of(f"openai/whisper-{name}", Path.cwd(), relay_home())
        asyncio.run(in_child("check", source, None))
        model = whisper.load(source, None)
        for voice, recordings in made.items():
            wanted, got = list(map(plain, lines)), [plain(heard(model, clip)) for clip in recordings]
            wrong = [pair for pair in zip(wanted, got, strict=True) if pair[0] != pair[1]]
            print(
                f"{name}, {voice}: word error rate {jiwer.wer(wanted, got):.1%}, {len(lines) - len(wrong)} exact",
                flush=True,
            )
            for said, taken in wrong if options.show else ():
                print(f"  {said} -> {taken}")
        print(f"{name}: words for {sum(bool(heard(model, noise)) for noise in noises)} of {len(noises)} noises")
        length, wall, processor = map(
            statistics.median, zip(*(timed(source, c) for c in made["Piper"][:TIMED]), strict=True)
        )
        print(f"{name}: a clip of {length:.1f} s takes {wall:.1f} s, and {processor:.1f} s of processor", flush=True)


if __name__ == "__main__":
    main()
