"""`--audio` and `--heard`: a recording becomes words, which the person sees and accepts before anything is done."""

import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chatops.cli import output, session
from relay_events.errors import Refused

if TYPE_CHECKING:
    from relay_events.speech.heard import Heard, HeardWords

Audio = Annotated[Path | None, typer.Option(metavar="FILE", help="Say it in a recording. You accept the words first.")]
HeardCode = Annotated[
    str | None, typer.Option("--heard", metavar="CODE", help="Accept the words that --audio printed with this code.")
]


def store() -> "HeardWords":
    from relay_events.speech.heard import HeardWords

    return HeardWords(session.relay())


def accepted(audio: Path | None, code: str | None, about: str, as_json: bool) -> "Heard":
    """Returns only words that the person has seen and accepted. `about` is a card, or empty for a new lane."""
    speaker = session.person().name
    if audio is None:
        if (heard := store().get(code or "", speaker, typed=True)).about != about:
            raise Refused("usage", f"Those words were said for {heard.about or 'a new lane'}, and count only there.")
        return heard
    heard = store().keep(speaker, about, _words_in(audio))
    if as_json:
        output.emit({"heard": heard.code, "words": heard.words})
    else:
        output.say("Heard:", output.wrapped(heard.words, 2))
    if as_json or not session.at_terminal():
        output.warn(f"Nothing is done yet. To accept these words, put --heard {heard.code} in place of --audio FILE.")
        raise typer.Exit(session.WAITING)
    return _asked(heard)


def _words_in(path: Path) -> str:
    import asyncio

    from relay_events.speech import limits, transcribe

    transcribe.check_installed()
    try:
        with path.open("rb") as file:
            limits.check_size(len(audio := file.read(limits.LARGEST_BYTES + 1)))
    except OSError as error:
        raise Refused("bad_audio", f"{shlex.quote(str(path))} cannot be read: {error.strerror}.") from None
    if delay := transcribe.first_delay(session.relay()):
        output.warn(delay)
    return asyncio.run(transcribe.transcribe(session.relay(), audio))


def _asked(heard: "Heard") -> "Heard":
    """Keys that were pressed before the words showed do not count, and Enter alone accepts nothing."""
    import termios

    from prompt_toolkit import prompt

    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    with suppress(EOFError, KeyboardInterrupt):
        while (reply := input("Accept these words? [y]es, [e]dit, [n]o: ").strip().lower()) not in ("n", "no"):
            if reply in ("y", "yes"):
                return heard
            if reply in ("e", "edit"):
                if not (edited := prompt("> ", default=output.safe(heard.words)).strip()):
                    break
                return store().keep(heard.speaker, heard.about, edited, heard.code)
    store().forget(heard)
    raise Refused("discarded", "The words are discarded, and nothing was done.")
