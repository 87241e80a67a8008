"""From a board's form to questions that can be put: paths checked, quotes verified and exhibits prepared."""

import os
from pathlib import Path
from typing import NamedTuple

from relay_events.aggregates.records import Fact, Irreversible
from relay_events.aggregates.terms import Option, Question, Quote, slug
from relay_events.application.boards.form import BoardForm, QuestionForm, bad_board
from relay_events.errors import Refused
from relay_events.exhibits.preparing import Shown, prepare
from relay_events.exhibits.process import NoExtra
from relay_events.log.commit import digest
from relay_events.pictures import LARGEST_PICTURE, picture_format, read_picture
from relay_events.policy.questions import CONFIRM_WARNING
from relay_events.policy.quotes import misquoted
from relay_events.secrets.masking import Masker

MOST_PICTURE_BYTES = 50_000_000
LARGEST_QUOTED_FILE = 10_000_000


class Posed(NamedTuple):
    question: Question
    shown: list[Shown]
    irreversible: Irreversible | None


def read_board(form: BoardForm, root: Path, masker: Masker) -> list[Posed]:
    """Nothing is stored here, so a board that is refused leaves nothing behind."""
    reader = _Reader(root.resolve(), masker)
    exhibits = prepare([question.exhibits for question in form.questions], masker, reader.picture)
    if faulty := next((each for shown in exhibits for each in shown if each.fault), None):
        if isinstance(faulty.fault, NoExtra):
            raise Refused("no_extra", f"The board cannot be asked: {faulty.problem}. Install it, or show a table.")
        raise bad_board(faulty.problem)
    return list(map(reader.question, form.questions, exhibits))


class _Reader:
    def __init__(self, root: Path, masker: Masker) -> None:
        self._root, self._masker, self._room = root, masker, MOST_PICTURE_BYTES

    def question(self, form: QuestionForm, shown: list[Shown]) -> Posed:
        options = [
            Option(**each.model_dump(exclude={"key", "image"}), key=slug(each.key or each.label) or None)
            for each in form.options
        ]
        question = Question(
            **form.model_dump(include={"kind", "title", "why", "recommended", "claims", "check"}),
            options=tuple(options),
            topic=slug(form.topic or "", 80) or None,
            paths=tuple(map(self._path, form.paths)),
            quotes=tuple(self._verified(Quote(**quote.model_dump())) for quote in form.quotes),
        )
        shown += [
            Shown("picture", each.label, self.picture(each.image), number)
            for number, each in enumerate(form.options, 1)
            if each.image
        ]
        return _confirm(question, form.word, shown) if form.kind == "confirm" else Posed(question, shown, None)

    def picture(self, name: str) -> bytes:
        if (data := read_picture(self._root, self._path(name))) is None:
            kinds = f"a PNG, JPEG, GIF, WebP or SVG of at most {LARGEST_PICTURE:,} bytes"
            raise bad_board(f"{name} is not {kinds} that lies inside the repository")
        self._room -= len(data)
        if self._room < 0:
            raise bad_board(f"its pictures come to more than {MOST_PICTURE_BYTES:,} bytes")
        return self._masker.mask_bytes(data) if picture_format(data) == "svg" else data

    def _path(self, name: str) -> str:
        """As git names it. A folder ends in a slash, which is how CODEOWNERS tells one."""
        path = Path(os.path.normpath(self._root / name))
        if "\0" not in name and not path.is_relative_to(self._root):
            path = path.resolve()
        if "\0" in name or not path.is_relative_to(self._root):
            raise bad_board(f"{name} is outside the repository")
        folder = path != self._root and (name.endswith("/") or path.is_dir())
        return path.relative_to(self._root).as_posix() + ("/" if folder else "")

    def _verified(self, quote: Quote) -> Quote:
        name = self._path(quote.path)
        path = (self._root / name).resolve()
        if not (path.is_relative_to(self._root) and path.is_file() and path.stat().st_size <= LARGEST_QUOTED_FILE):
            raise bad_board(f"it quotes {name}, which is not a text file in the repository")
        if problem := misquoted(quote, path.read_bytes()):
            raise bad_board(problem)
        return quote.model_copy(update={"path": name})


def _confirm(question: Question, word: str, shown: list[Shown]) -> Posed:
    options = (
        Option(key="go-ahead", label="Go ahead", detail=f"Takes the word {word}."),
        Option(key="reversible", label="Take a reversible route", detail="The agent must find a way to lose nothing."),
        Option(key="stop", label="Do not do it"),
    )
    facts = (Fact(label="What is lost, who still reads it, and backups", text=None),)
    part = Irreversible(fingerprint=digest(question.title.encode()), word=word, losses=(), facts=facts)
    title = f"{CONFIRM_WARNING} {question.title}"
    return Posed(question.model_copy(update={"title": title, "options": options}), shown, part)
