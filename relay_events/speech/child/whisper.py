"""Finds the speech in a recording, and has Whisper write it down."""

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.vad import VadOptions, get_speech_timestamps

from relay_events.errors import Refused
from relay_events.speech.child import converting
from relay_events.speech.model_source import ModelSource

_VOICE = VadOptions(min_speech_duration_ms=150, min_silence_duration_ms=700)
_LOOPING = 2.4
"""Text that compresses better than this is the model repeating itself."""


def speech_in(samples: np.ndarray) -> np.ndarray:
    """Only the stretches with a voice in them. Given silence or noise, Whisper makes words up."""
    stretches = get_speech_timestamps(samples, _VOICE) if samples.any() else []
    if not stretches:
        raise _nothing_heard()
    return np.concatenate([samples[each["start"] : each["end"]] for each in stretches])


def load(source: ModelSource, language: str | None) -> WhisperModel:
    if not source.converted.exists():
        converting.convert(source)
    try:
        model = WhisperModel(str(source.converted), device="cpu", compute_type="int8")
    except (RuntimeError, ValueError) as error:
        cause = f"The converted speech model cannot be loaded ({error})."
        raise Refused("bad_model", f"{cause} Delete {source.converted}, and try again.") from None
    if language and language not in model.supported_languages:
        mend = 'Set `language` under [speech] to a code such as "en", or leave it out.'
        raise Refused("bad_model", f"{source.name} does not know the language {language!r}. {mend}")
    return model


def words_of(model: WhisperModel, speech: np.ndarray, language: str | None) -> str:
    """A stretch that the model could not make out shows as a gap."""
    one_window = len(speech) <= model.feature_extractor.n_samples
    # `multilingual` finds the language in the pass that it makes anyway, which halves the time of a short clip.
    in_passing = one_window and language is None
    segments, _ = model.transcribe(
        speech,
        language="en" if in_passing else language,
        multilingual=in_passing,
        without_timestamps=one_window,
        temperature=(0, 0.2, 0.4),
        condition_on_previous_text=False,
    )
    words = "".join(each.text if each.compression_ratio <= _LOOPING else " […]" for each in segments).strip()
    if not any(map(str.isalnum, words)):
        raise _nothing_heard()
    return words


def _nothing_heard() -> Refused:
    return Refused("no_speech", "No speech heard. Check the microphone, and say it again.")
