"""Speech in tests. A few use the real model, and the rest have a recording stand for its own words."""

import os

import pytest

from relay_events.errors import Refused
from relay_events.speech import transcribe
from tests.support.tools import TOOLS

PUBLISHED = TOOLS / "whisper/hub"


@pytest.fixture
def whisper(project, monkeypatch):
    """The smallest model, which `scripts/test` has fetched, as the project's."""
    if not PUBLISHED.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Whisper is missing: run ./scripts/test")
    (project.home / ".speech").mkdir(parents=True)
    (project.home / ".speech/whisper-tiny").symlink_to(TOOLS / "whisper/whisper-tiny")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # On a busy machine, more threads only spin.
    project.settings["speech"] = {"model": "openai/whisper-tiny"}


@pytest.fixture
def verbatim(whisper, monkeypatch):
    """In place of the child process: a recording's bytes are its words. Gives the recordings that were heard."""
    heard = []

    async def in_child(job, source, language, audio):
        heard.append(audio)
        if not audio.strip():
            raise Refused("no_speech", "No speech heard.")
        return audio.decode()

    monkeypatch.setattr(transcribe, "in_child", in_child)
    return heard
