"""Has a child process turn a recording into words, so that a server never holds a model or waits for one."""

import asyncio
import json
import signal
import sys
import threading
from contextlib import suppress
from importlib.util import find_spec

from relay_events.bootstrap import Relay
from relay_events.errors import Refused, RelayError
from relay_events.extras import not_installed
from relay_events.sandbox.environment import inherited
from relay_events.speech import limits
from relay_events.speech.model_source import ModelSource

_PLACES = threading.BoundedSemaphore(limits.MOST_WAITING)
_QUIET = {"HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}


def check_installed() -> None:
    if not all(map(find_spec, ("faster_whisper", "safetensors"))):
        raise Refused("no_speech_extra", f"{not_installed('speech')}.")


def source_of(relay: Relay) -> ModelSource:
    return ModelSource.of(relay.settings().speech.model, relay.checkout, relay.home)


def first_delay(relay: Relay) -> str | None:
    """What to tell a person who would otherwise wonder at the wait."""
    if (source := source_of(relay)).published and not source.converted.exists():
        return f"{source.name} is downloaded first, which may take minutes. That happens once."
    return None


async def transcribe(relay: Relay, audio: bytes) -> str:
    """The words, with their secrets masked. Nobody has accepted them yet."""
    check_installed()
    limits.check_size(len(audio))
    source, language = await asyncio.to_thread(lambda: (source_of(relay), relay.settings().speech.language))
    words = await in_child("transcribe", source, language, audio)
    await asyncio.to_thread(relay.masker.refresh)
    return relay.masker.mask(words)


async def in_child(job: str, source: ModelSource, language: str | None, audio: bytes = b"") -> str:
    """Run one of `child.__main__`'s jobs. The child has none of Relay's tokens, and ends with its caller's wait."""
    if not _PLACES.acquire(blocking=False):
        raise Refused("speech_busy", f"{limits.MOST_WAITING} recordings are waiting already. Try again in a minute.")
    try:
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-Pm", "relay_events.speech.child", job, source.name, source.cache, language or ""),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            env=inherited(model_keys=False) | _QUIET,
        )
        try:
            output, complaints = await child.communicate(audio)
        except asyncio.CancelledError:
            with suppress(ProcessLookupError):
                child.kill()
            await child.wait()
            raise
    finally:
        _PLACES.release()
    if child.returncode:
        raise RelayError("speech_failed", _why(child.returncode, complaints))
    reply = json.loads(output.splitlines()[-1])
    if "code" in reply:
        raise (Refused if reply["refused"] else RelayError)(reply["code"], reply["message"])
    return str(reply["text"])


def _why(status: int, complaints: bytes) -> str:
    if status == -signal.SIGALRM:
        return "Turning the recording into words took too long. Say less, or set a smaller `model` under [speech]."
    if status == -signal.SIGKILL:
        return "The speech model was killed, most likely for want of memory. Set a smaller `model` under [speech]."
    last = complaints.decode(errors="replace").strip().rpartition("\n")[2][:300] or f"exit status {status}"
    return f"The recording could not be turned into words ({last}). `relay doctor` tries the model."
