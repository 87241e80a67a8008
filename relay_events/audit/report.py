"""Writes report.html: one printable page that loads nothing and runs nothing."""

import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from relay_events.audit.answers_csv import strip_controls
from relay_events.audit.bundle import Bundle
from relay_events.audit.scope import Scope
from relay_events.audit.verification import Verification
from relay_events.pictures import picture_format
from relay_events.projections.shapes import Json
from relay_events.text import shortened

_TAIL_BYTES = 1 << 16
_TAIL_LINES = 3
_COLOUR_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


@dataclass(frozen=True)
class Cover:
    """What heads the report. `colours` are those of the kinds of decision."""

    project: str
    now: datetime
    colours: Mapping[str, str]


def write_report(bundle: Bundle, cover: Cover, scope: Scope, found: Verification, outside: Json | None) -> None:
    """Write the report into the bundle.

    `outside` has the `count` and the first `commits` that did not come through Relay, where that is known.
    """
    pages = Environment(
        loader=PackageLoader("relay_events.audit"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )
    pages.filters.update(when=_when, title_of=_title)
    pages.globals.update(held=lambda hash: bundle.evidence(hash).is_file())
    pages.globals.update(tail=partial(_tail, bundle), picture=partial(_picture, bundle))
    page = pages.get_template("report.html").generate(
        cover=cover, scope=scope, tally=scope.tally(), found=found, outside=outside
    )
    with (bundle.folder / "report.html").open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(page)


def _as_text(value: object) -> object:
    return strip_controls(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _when(moment: str | datetime) -> str:
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return f"{moment.day} {moment:%b %Y, %H:%M}"


def _title(prompt: str) -> str:
    return shortened(prompt.strip().partition("\n")[0], 110)


def _tail(bundle: Bundle, hash: str) -> str:
    if not (path := bundle.evidence(hash)).is_file():
        return ""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        text = _COLOUR_CODES.sub("", file.read().decode(errors="replace"))
    worded = [line[:300] for line in text.splitlines() if any(map(str.isalnum, line))]
    return "\n".join(worded[-_TAIL_LINES:])


def _picture(bundle: Bundle, hash: str) -> str | None:
    """As the address of an image, in which even an SVG's scripts cannot run."""
    data = bundle.evidence(hash).read_bytes() if bundle.evidence(hash).is_file() else b""
    if (kind := picture_format(data)) is None:
        return None
    return f"data:image/{'svg+xml' if kind == 'svg' else kind};base64,{b64encode(data).decode()}"
