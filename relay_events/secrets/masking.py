"""Takes secrets out of text before it is stored, and leaves everything else as it was meant.

A random value is a secret wherever it stands. A password that is an ordinary word is one only where the text gives
it as a password, and in what programs print, unless the project has a use for that word.
"""

import base64
import html
import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Protocol, Self
from urllib.parse import quote, quote_plus

from relay_events.secrets import shapes, words
from relay_events.secrets.shapes import Found
from relay_events.secrets.values import Secret, in_encrypted, in_file, in_variables

MASK = "[masked]"
SHORTEST = 6
SHORTEST_ALONE = 8
"""A shorter secret is found only where it is given as a password."""
FILE_BYTES = 1 << 20


class Surroundings(Protocol):
    """The project that a masker works for."""

    def teach(self, masker: "Masker") -> None:
        """Have the masker learn the secrets that are new since the last call."""

    def uses(self, value: str) -> bool:
        """Whether the value is also one of the project's names or words."""


class Masker:
    def __init__(self, project: Surroundings | None = None) -> None:
        self._project = project
        self._known: dict[str, Secret] = {}
        self._encoded: dict[str, Secret] = {}
        self._forms: tuple[str, ...] = ()
        self._in_use: set[str] = set()
        self._encrypted: frozenset[str] = frozenset()
        self._encrypted_values: frozenset[str] = frozenset()
        self._learning = threading.Lock()

    @classmethod
    def from_environment(cls, env: Mapping[str, str] = os.environ, project: Surroundings | None = None) -> Self:
        masker = cls(project)
        masker.learn(env)
        return masker

    def learn(self, variables: Mapping[str, str]) -> None:
        """Mask the secrets among these variables from now on."""
        self._add(in_variables(variables.items()))

    def learn_file(self, path: Path) -> None:
        """Learn the secrets of a file such as .env. What cannot be read cannot be copied, and so cannot leak."""
        try:
            if path.is_file():
                with path.open("rb") as file:
                    self._add(in_file(file.read(FILE_BYTES)))
        except (PermissionError, FileNotFoundError):
            return

    def learn_encrypted(self, lines: Iterable[str]) -> None:
        """Mask these lines of encrypted files, and the secrets in them, in output alone."""
        if lines := [line for line in lines if line not in self._encrypted]:
            found = in_encrypted("\n".join(lines))
            values = {form for value in found if len(value) >= SHORTEST_ALONE for form in _forms(value)}
            with self._learning:
                self._encrypted |= {form for line in lines for form in _forms(line)}
                self._encrypted_values |= values

    def encrypted_in(self, text: str) -> list[str]:
        """What the text has of encrypted files."""
        return [*(form for form in self._encrypted if form in text), *self.encrypted_values_in(text)]

    def encrypted_values_in(self, text: str) -> list[str]:
        """The secrets of encrypted files that the text has, with or without the rest of their line."""
        return [form for form in self._encrypted_values if form in text and not self._is_in_use(form)]

    def learn_words(self, text: str) -> None:
        """Note the ordinary words that a lane's own text shares with a password, so that its output keeps them."""
        weak = (form for form, secret in self._known.items() if not secret.distinctive)
        self._in_use.update([form for form in weak if words.uses_as_word(text, form)])

    def refresh(self) -> None:
        """Learn what has been added to the project's settings and copied files."""
        if self._project:
            self._project.teach(self)

    def suspects(self, text: str) -> bool:
        """A quick test that nearly all text fails. Such text needs no masking."""
        if len(text) < SHORTEST_ALONE:
            return False
        for form in self._forms:
            if form in text:
                return True
        return shapes.SHAPES.search(text) is not None

    def mask(self, text: str) -> str:
        """For text that somebody acts on: a prompt, an answer, a path, code."""
        self.refresh()
        return replace(text, self.find(text), lambda _: MASK)

    def mask_name(self, name: str) -> str:
        """For a name or an id, which stays even if a secret has the same characters."""
        return replace(name, shapes.find(name), lambda _: MASK)

    def mask_output(self, text: str) -> str:
        """For what a program or an agent printed, which may hold a password with nothing around it."""
        self.refresh()
        places = ((start, form) for form in self.encrypted_in(text) for start in words.places(form, text))
        quoted = (Found(start, start + len(form), "an encrypted file's text") for start, form in places)
        unnamed = (each for each in self.find_unnamed(text) if text[each.start : each.end] not in self._in_use)
        return replace(text, [*self.find(text, output=True), *quoted, *unnamed], lambda _: MASK)

    def mask_bytes(self, data: bytes) -> bytes:
        """Output, of which everything but the secrets stays as it is, UTF-8 or not."""
        return self.mask_output(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def find(self, text: str, *, output: bool = False) -> list[Found]:
        """All are found in the original text, so that masking one cannot hide another that overlaps it."""
        found = [each for form in self._known if form in text for each in self._find_known(form, text, output)]
        for form, secret in self._encoded.items():
            found += (Found(start, start + len(form), _kind(secret)) for start in words.places(form, text))
        return [*found, *shapes.find(text, samples=output)]

    def find_unnamed(self, text: str) -> Iterator[Found]:
        """The short passwords, and those of words, that stand as a value which nothing calls a password."""
        for form, secret in self._known.items():
            weak = not secret.distinctive or len(form) < SHORTEST_ALONE
            if weak and form in text and not (secret.names_something or form in "01234567890"):
                spans = ((start, start + len(form)) for start in words.places(form, text))
                found = [Found(*span, _kind(secret)) for span in spans if words.stands_as_value(text, *span)]
                yield from () if found and self._project and self._project.uses(form) else found

    def _find_known(self, form: str, text: str, output: bool) -> Iterator[Found]:
        secret = self._known[form]
        alone = len(form) >= SHORTEST_ALONE and (secret.distinctive or output) and not self._is_in_use(form)
        for start in words.places(form, text):
            end = start + len(form)
            anywhere = alone and (secret.distinctive or words.stands_alone(text, start, end))
            if anywhere or words.given_as_password(text, start, end, secret.name):
                yield Found(start, end, _kind(secret))

    def _is_in_use(self, form: str) -> bool:
        return form in self._in_use or (self._project is not None and self._project.uses(form))

    def _add(self, secrets: Iterable[Secret]) -> None:
        secrets = sorted((each for each in secrets if len(each.value) >= SHORTEST), key=lambda each: each.distinctive)
        known = {form: secret for secret in secrets for form in _forms(secret.value)}
        long = (each for each in secrets if each.distinctive and len(each.value) >= 12)
        encoded = {form: each for each in long for form in _base64(each.value)}
        with self._learning:
            certain = {form: secret for form, secret in self._known.items() if secret.distinctive}
            self._known, self._encoded = self._known | known | certain, self._encoded | encoded
            self._forms = (*self._known, *self._encoded)


def replace(text: str, found: Iterable[Found], mark: Callable[[Found], str]) -> str:
    """The text with a mark for each secret. Secrets that overlap share one."""
    pieces, done = [], 0
    for each in sorted(found, key=lambda each: each.start):
        if each.start >= done:
            pieces += [text[done : each.start], mark(each)]
        done = max(done, each.end)
    return "".join(pieces) + text[done:]


def _kind(secret: Secret) -> str:
    return f"the value of {secret.name}" if secret.name else "a password"


def _forms(value: str) -> set[str]:
    """A value as programs print it: plain, in a string literal, in HTML, in a URL, or a line at a time."""
    lines = {line for line in map(str.strip, value.splitlines()) if len(line) >= 2 * SHORTEST_ALONE and " " not in line}
    literals = (json.dumps(value), json.dumps(value, ensure_ascii=False), repr(value))
    in_urls = (each(value, safe="", errors="replace") for each in (quote, quote_plus))
    return {value, *(literal[1:-1] for literal in literals), html.escape(value), *in_urls, *lines}


def _base64(value: str) -> Iterator[str]:
    """As a Kubernetes secret or a login header holds it, less the characters that depend on its neighbours."""
    for before, shared in enumerate((0, 2, 3)):
        data = bytes(before) + value.encode(errors="replace")
        yield base64.b64encode(data).decode()[shared : len(data) * 4 // 3]
