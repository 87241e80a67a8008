"""Recordings as people really save them, and what is refused before the model is touched."""

import numpy as np
import pytest

from relay_events.errors import Refused
from relay_events.speech import limits
from relay_events.speech.child.decoding import RATE, decode
from tests.support import voices

TONE = np.sin(2 * np.pi * 440 * np.arange(4 * voices.RATE) / voices.RATE) / 2
FORMATS = {
    "Slack's m4a": lambda: voices.saved(TONE, "ipod", "aac", 44_100, "stereo"),
    "Safari's mp4": lambda: voices.saved(TONE, "mp4", "aac", 48_000, movflags="frag_keyframe+empty_moov"),
    "a browser's webm": lambda: voices.saved(TONE, "webm", "libopus", 48_000, live="1"),
    "webm": lambda: voices.saved(TONE, "webm", "libopus", 48_000),
    "wav": lambda: voices.saved(TONE, "wav", "pcm_s24le", 96_000, "stereo"),
    "mp3": lambda: voices.saved(TONE, "mp3", "libmp3lame", 8000),
    "ogg": lambda: voices.saved(TONE, "ogg", "libopus", 48_000, "stereo"),
    "flac": lambda: voices.saved(TONE, "flac", "flac", 32_000, "5.1"),
}


def refusal(audio):
    with pytest.raises(Refused) as refused:
        decode(audio)
    return refused.value.message


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_keeps_its_length_and_pitch(name):
    samples = decode(FORMATS[name]())
    assert len(samples) / RATE == pytest.approx(4, abs=0.1)
    assert np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples) == pytest.approx(440, abs=1)


def test_a_recording_may_change_its_rate_and_channels():
    parts = voices.saved(TONE, "adts", "aac", 16_000), voices.saved(TONE, "adts", "aac", 48_000, "stereo")
    assert len(decode(b"".join(parts))) / RATE == pytest.approx(8, abs=0.2)


def test_a_wav_from_a_pipe_states_no_size():
    wav = voices.saved(TONE)
    assert len(decode(wav[:4] + b"\x24\xf0\xff\x7f" + wav[8:])) == 4 * RATE


@pytest.mark.parametrize("name", ["Slack's m4a", "webm", "wav", "mp3", "ogg", "flac"])
def test_half_a_file_is_refused(name):
    whole = FORMATS[name]()
    assert refusal(whole[: len(whole) // 2]).startswith(("The recording is cut short", "The recording is damaged"))


def test_an_mp3_that_states_no_length_is_not_held_to_a_guess():
    bare = {"write_xing": "0", "id3v2_version": "0"}
    thin, rich = (voices.saved(TONE, "mp3", "libmp3lame", rate, **bare) for rate in (8000, 44_100))
    assert len(decode(thin * 4 + rich)) / RATE == pytest.approx(20, abs=1.5)


def test_what_is_no_recording_is_named():
    assert "is empty" in refusal(b"")
    assert "not a recording" in refusal(b"Add a flag\n" * 100)
    assert "no sound track" in refusal(voices.film())


@pytest.mark.parametrize(
    "playlist",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{folder}/other.mp3\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile other.mp3\n",
    ],
)
def test_a_playlist_reads_no_other_file(playlist, tmp_path, monkeypatch):
    (tmp_path / "other.mp3").write_bytes(FORMATS["mp3"]())
    monkeypatch.chdir(tmp_path)
    assert "not a recording" in refusal(playlist.format(folder=tmp_path).encode())


def test_length_is_counted_where_no_header_states_it(monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_SECONDS", 1)
    assert "minutes long" in refusal(FORMATS["a browser's webm"]())
