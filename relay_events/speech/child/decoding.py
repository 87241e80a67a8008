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
_LENGTH_IS_GUESSED = ("aac", "wav")
_UNKNOWN_SIZE = 0x7F00_0000
"""A program that writes a wav to a pipe states a size above this."""


def decode(audio: bytes) -> np.ndarray:
    """Mono samples. The length is counted as they come, since a header may lack it or be wrong."""
    if not audio:
        raise Refused("bad_audio", "The recording is empty. Record it again.")
    if _is_part_of_a_wav(audio) or _ends_within_an_ogg_page(audio):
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
            for piece in _resampled(_frames(container, _stated_seconds(container, audio))):
                pieces.append(piece)
                limits.check_length((samples := samples + len(piece)) / RATE)
        except (av.FFmpegError, ValueError) as error:
            raise _damaged(f"damaged at {samples / RATE:.1f} s ({getattr(error, 'strerror', error)})") from None
    return np.concatenate(pieces).astype(np.float32) / 32768


def _is_part_of_a_wav(audio: bytes) -> bool:
    return audio[:4] == b"RIFF" and len(audio) + RATE < int.from_bytes(audio[4:8], "little") < _UNKNOWN_SIZE


def _ends_within_an_ogg_page(audio: bytes) -> bool:
    """An ogg states no length, and not every recorder marks the last page. But each page states its own size."""
    at = 0
    while audio.startswith(b"OggS", at):
        sizes = at + 27
        body = sizes + int.from_bytes(audio[sizes - 1 : sizes])
        at = body + sum(audio[sizes:body])
    return at > len(audio)


def _stated_seconds(container: av.container.InputContainer, audio: bytes) -> float:
    """The sound's length by its header, or 0 where the decoder could only guess it."""
    if container.format.name == "mp3":
        # An mp3 states it in a first frame of its own, if at all. That follows the tags, whose size has 7 bits a byte.
        tags = sum(byte << 7 * place for place, byte in enumerate(audio[9:5:-1])) if audio[:3] == b"ID3" else 0
        stated = any(mark in audio[tags : tags + 64] for mark in (b"Xing", b"Info", b"VBRI"))
    else:
        stated = len(container.streams) == 1 and container.format.name not in _LENGTH_IS_GUESSED
    return (container.duration or 0) / av.time_base if stated else 0


def _frames(container: av.container.InputContainer, stated_seconds: float) -> Iterator[av.AudioFrame]:
    """Half a sentence may mean the opposite of the whole, so a recording must last as long as its header says."""
    end = 0.0
    for frame in container.decode(audio=0):
        end = (frame.time or end) + frame.samples / frame.sample_rate
        yield frame
    if end + 1 < stated_seconds:
        raise _damaged(f"cut short at {end:.1f} s")


def _damaged(how: str) -> Refused:
    return Refused("bad_audio", f"The recording is {how}. Save or record it again.")


def _resampled(frames: Iterator[av.AudioFrame]) -> Iterator[np.ndarray]:
    """A recording can change its rate or channels on the way, as when a headset is plugged in."""
    for _, alike in groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.sample_rate)):
        resampler = av.AudioResampler("s16", "mono", RATE)
        for frame in chain(alike, [None]):
            yield from (piece.to_ndarray().reshape(-1) for piece in resampler.resample(frame))
