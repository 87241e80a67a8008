"""The templates and their filters. Every value is escaped, and loses its control codes."""

import base64
import hashlib
import re
from contextvars import ContextVar
from datetime import datetime
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup, escape

from chatops import phrases, precedents
from chatops.cli.output import count, one_line, safe
from chatops.palette import KINDS
from chatops.web.labels import labels
from chatops.web.wording import as_run, for_page
from relay_events.aggregates.catalogue import EVENTS
from relay_events.drafts import typed_text
from relay_events.policy.questions import CONFIRM_WARNING

_steers = ContextVar[bool]("steers")


def render(template: str, **values: Any) -> str:
    """A template asks `steers()` before it draws a control. Imported macros would not see a plain value."""
    _steers.set(values.get("may_steer", False))
    return _environment().get_template(template).render(values)


def style_hash(page: str) -> str:
    """How a content policy names the page's one style element."""
    style = page.partition("<style>")[2].partition("</style>")[0]
    return f"sha256-{base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()}"


def prose(text: str) -> Markup:
    """Words between backticks are set as code. Nothing else in the text has any effect."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(safe(text)))))


def _seconds_until(moment: str, now: datetime) -> float:
    return max((datetime.fromisoformat(moment) - now).total_seconds(), 0)


def _finalise(value: Any) -> Any:
    if value is None:
        return ""
    return safe(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("chatops.web"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_finalise,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(count=count, line=one_line, prose=prose, seconds_until=_seconds_until)
    environment.filters.update(typed_text=typed_text, for_page=for_page, as_run=as_run, labels=labels)
    environment.policies["json.dumps_kwargs"] = {"sort_keys": False}  # Comments keep their order.
    environment.globals.update(KINDS=KINDS, CONFIRM_WARNING=CONFIRM_WARNING)
    environment.globals.update(phrases=phrases, precedents=precedents, steers=_steers.get)
    environment.globals.update({event.__name__: event for event in EVENTS.values()})
    return environment
