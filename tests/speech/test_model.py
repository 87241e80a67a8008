"""The real model and the real child process."""

import asyncio
import subprocess
import sys

import psutil
import pytest

from chatops.setup import doctor
from relay_events.errors import Refused, RelayError
from relay_events.speech import limits, transcribe
from relay_events.speech.child import converting
from relay_events.speech.child.decoding import RATE, decode
from relay_events.speech.child.whisper import load, speech_in, words_of
from relay_events.speech.model_source import FILES, ModelSource
from tests.support import voices
from tests.support.hearing import PUBLISHED

BETWEEN = (
    "The order page is slow when a customer has many orders. It should load only the first twenty of them. "
    "Older orders can come later, when the customer asks for more. The search field should stay where it is. "
    "Please write a test for an empty list, and another for a very long one. Nothing else needs to change this week. "
    "Tell the people in the office when it is ready, and ask them whether the new page is quick enough for their work."
)


@pytest.fixture
def folder(project, whisper):
    """A copy of the publisher's files."""
    (folder := project.stage / "model").mkdir()
    for name in FILES:
        (folder / name).symlink_to(next(PUBLISHED.glob(f"*/snapshots/*/{name}")))
    return folder


def test_a_model_from_a_folder_hears_a_long_clip_and_runs_none_of_the_folders_code(project, folder):
    for name in ("__init__.py", "modeling_whisper.py", "av.py"):
        (folder / name).write_text(f"open({str(project.stage / 'ran')!r}, 'w')")
    project.create({"av.py": (folder / "av.py").read_text()}, speech={"model": "../agent/model"})
    clip = voices.saved(voices.spoken(f"Show the total price. {BETWEEN} Keep the old name."))
    assert len(speech_in(decode(clip))) > 30 * RATE
    (project.root / "clip.wav").write_bytes(clip)

    words = project.json("add", "--audio", "clip.wav", code=3)["words"].lower()
    assert "total price" in words and "old name" in words
    assert not (project.stage / "ran").exists()


def test_another_language_is_written_down_as_it_was_spoken(project, whisper):
    source = ModelSource.of("openai/whisper-tiny", project.root, project.home)
    clip = voices.saved(voices.spoken("Por favor, muestra el precio total en la página del pedido.", "es"))
    assert "precio total" in words_of(load(source, None), speech_in(decode(clip)), None)
    with pytest.raises(Refused, match="does not know the language 'xx'"):
        load(source, "xx")


def test_silence_and_noise_are_no_speech():
    for noise in voices.noises(3).values():
        with pytest.raises(Refused, match="No speech heard"):
            speech_in(decode(voices.saved(noise)))


def test_a_recording_is_refused_before_any_model_is_fetched(project, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    relay = project.create().open()
    with pytest.raises(Refused, match="over 5 minutes"):
        asyncio.run(transcribe.transcribe(relay, voices.saved(voices.silence(303), rate=8000)))
    with pytest.raises(RelayError, match="openai/whisper-small could not be downloaded"):
        asyncio.run(transcribe.transcribe(relay, voices.saved(voices.spoken("Show the total price."))))


def test_a_faulty_folder_is_named(project, folder):
    (folder / "model.safetensors").unlink()
    (folder / "pytorch_model.bin").write_bytes(b"a pickle")
    with pytest.raises(Refused, match=r"lacks model\.safetensors"):
        ModelSource.of(str(folder), project.root, project.home)
    (folder / "model.safetensors").write_bytes(b"half")
    with pytest.raises(Refused, match="is not a whole Whisper model"):
        converting.convert(source := ModelSource.of(str(folder), project.root, project.home))
    assert not source.converted.exists()
    with pytest.raises(Refused, match="no speech model at"):
        ModelSource.of("someone/whisper-tiny", project.root, project.home)


def test_only_so_many_wait_and_their_children_end_with_them(project, whisper):
    source = ModelSource.of("openai/whisper-tiny", project.root, project.home)

    def children():
        return [each for each in psutil.Process().children() if "relay_events.speech.child" in each.cmdline()]

    async def crowd():
        waiting = [asyncio.create_task(transcribe.in_child("check", source, None)) for _ in range(limits.MOST_WAITING)]
        await asyncio.sleep(0)
        with pytest.raises(Refused, match="waiting already"):
            await transcribe.in_child("check", source, None)
        while not (started := children()):
            await asyncio.sleep(0)
        for task in waiting:
            task.cancel()
        await asyncio.wait(waiting)
        return started

    assert not any(each.is_running() for each in asyncio.run(crowd()))


def test_a_server_imports_none_of_the_extra():
    probe = "import sys, chatops.web.app, chatops.slack.bot; sys.exit(' '.join({'av', 'numpy'} & {*sys.modules}) or 0)"
    subprocess.run([sys.executable, "-c", probe], check=True)


def test_doctor_tries_the_model_where_speech_is_set_up(project, whisper, monkeypatch):
    def found():
        return next((each for part, each in doctor.examine(project.root, print) if part == "speech"), None)

    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    project.create()
    assert "whisper-tiny loads" in found().message
    project.configure(speech={"model": "models/none"})
    assert found().result == "failed"
    project.configure(speech=None)
    assert found() is None
