"""From the bytes of a recording to the samples that Whisper takes."""

import io
from collections.abc import Iterator
from itertools import chain, groupby

import av
import numpy as np

from relay_events.errors import Refused
from relay_events.speech import limits

RATE = 16_000
_FORMATS = "m4a, mp4, webm, wav, mp3, ogg or flac"
_SEALED = {"format_whitelist": "mov,matroska,wav,mp3,ogg,flac,aac,aiff,caf", "protocol_whitelist": "none"}
"""No playlist is among these formats, and with no protocol the decoder can open no file or address."""
_LENGTH_IS_GUESSED = ("mp3", "aac", "wav")
_UNKNOWN_SIZE = 0x7F00_0000
"""A program that writes a wav to a pipe states a size above this."""


def decode(audio: bytes) -> np.ndarray:
    """Mono samples. The length is counted as they come, since a header may lack it or be wrong."""
    if not audio:
        raise Refused("bad_audio", "The recording is empty. Record it again.")
    if audio[:4] == b"RIFF" and len(audio) + RATE < int.from_bytes(audio[4:8], "little") < _UNKNOWN_SIZE:
        raise _damaged("cut short")
    try:
        container = av.open(io.BytesIO(audio), "r", options=_SEALED, metadata_errors="ignore")
    except (av.FFmpegError, OSError, ValueError):
        if audio[4:8] == b"ftyp":
            raise _damaged("cut short or damaged") from None
        raise Refused("bad_audio", f"That is not a recording that Relay can read. Give {_FORMATS}.") from None
    with container:
        if not container.streams.audio:
            raise Refused("bad_audio", "That file has no sound track. Record it again, with the microphone on.")
        pieces, samples = [np.zeros(0, np.int16)], 0
        try:
            for piece in _resampled(_frames(container)):
                pieces.append(piece)
                limits.check_length((samples := samples + len(piece)) / RATE)
        except (av.FFmpegError, ValueError) as error:
            raise _damaged(f"damaged at {samples / RATE:.1f} s ({getattr(error, 'strerror', error)})") from None
    return np.concatenate(pieces).astype(np.float32) / 32768


def _frames(container: av.container.InputContainer) -> Iterator[av.AudioFrame]:
    """Half a sentence may mean the opposite of the whole, so a recording must last as long as its header says."""
    end = 0.0
    for frame in container.decode(audio=0):
        end = (frame.time or end) + frame.samples / frame.sample_rate
        yield frame
    stated = len(container.streams) == 1 and container.format.name not in _LENGTH_IS_GUESSED and container.duration
    if stated and end + 1 < stated / av.time_base:
        raise _damaged(f"cut short at {end:.1f} s")


def _damaged(how: str) -> Refused:
    return Refused("bad_audio", f"The recording is {how}. Save or record it again.")


def _resampled(frames: Iterator[av.AudioFrame]) -> Iterator[np.ndarray]:
    """A recording can change its rate or channels on the way, as when a headset is plugged in."""
    for _, alike in groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.sample_rate)):
        resampler = av.AudioResampler("s16", "mono", RATE)
        for frame in chain(alike, [None]):
            yield from (piece.to_ndarray().reshape(-1) for piece in resampler.resample(frame))
