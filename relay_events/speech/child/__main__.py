"""Takes a job, a model, its cache and a language as arguments, and the recording as input. Prints one line of JSON."""

import json
import signal
import sys
from pathlib import Path

from filelock import FileLock

from relay_events.errors import Refused, RelayError
from relay_events.speech.child import decoding, whisper
from relay_events.speech.model_source import ModelSource

DECODING_SECONDS, MODEL_SECONDS = 120, 1200


def work(job: str, source: ModelSource, language: str | None) -> str:
    """`check` only loads the model. A recording is refused, if it is to be, before the model is touched."""
    speech = None
    if job == "transcribe":
        signal.alarm(DECODING_SECONDS)
        speech = whisper.speech_in(decoding.decode(sys.stdin.buffer.read()))
        signal.alarm(0)
    source.cache.mkdir(parents=True, exist_ok=True)
    with FileLock(source.cache / "lock"):  # One model in memory at a time, for all of this person's projects.
        model = whisper.load(source, language)
        signal.alarm(MODEL_SECONDS)
        return "" if speech is None else whisper.words_of(model, speech, language)


if __name__ == "__main__":
    job, name, cache, language = sys.argv[1:]
    try:
        print(json.dumps({"text": work(job, ModelSource(name, Path(cache)), language or None)}))
    except RelayError as error:
        print(json.dumps({"code": error.code, "message": error.message, "refused": isinstance(error, Refused)}))
