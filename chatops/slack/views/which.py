"""What Relay says when it does not know which project is meant, or does not run the one that is."""

from collections.abc import Sequence
from typing import NamedTuple

from chatops.slack.blocks import layout, surfaces
from chatops.slack.blocks.marks import Mark
from chatops.slack.blocks.markup import bold
from chatops.slack.blocks.surfaces import Message
from chatops.slack.views import parts
from chatops.slack.views.parts import Blocks, press

MOST_CHOICES = 20
ELSEWHERE = (
    "If two Relay servers share this Slack app, each gets only some of what is sent: try again, and tell whoever "
    "runs Relay."
)
UNMARKED = (
    "That was drawn by an earlier Relay and does not name its project, so nothing was done. Use the card, or ask again."
)
LEFT = (
    "This thread is from another project or from an earlier log, which this server does not run. It did nothing. "
    "If another Relay server runs that project, it finds your reply within about two minutes."
)


class Choice(NamedTuple):
    mark: Mark
    name: str
    about: str


def question(words: str, choices: Sequence[Choice], note: str, *kept: str) -> Message:
    """`kept` comes back with the click, and finds the words again."""
    title, shown = "Which project is that for? Nothing has been done yet.", choices[:MOST_CHOICES]
    more = f"{len(choices) - len(shown)} more have no button. " if choices[MOST_CHOICES:] else ""
    rows = [row for each in shown for row in _row(each, kept)]
    how = f"{more}A command or an answer can begin with its project's name, as in “{shown[0].name} lanes”."
    hint = layout.context(how, note)
    return surfaces.message(title, [layout.section(title), layout.quote(words), *rows, hint])


def not_run(mark: Mark) -> str:
    project = f"another project, {mark.project}," if mark.project else "another project"
    return f"That is from {project} or from an earlier log, which this server does not run. It did nothing. {ELSEWHERE}"


def refusal(problem: str, typed: str) -> Message:
    return surfaces.message(problem, [layout.section(problem), layout.quote(typed)] if typed else [])


def _row(choice: Choice, kept: Sequence[str]) -> Blocks:
    text, button = bold(choice.name) + f" {parts.line(choice.about)}", press(choice.name, "choose", *kept)
    return choice.mark.on_buttons([layout.section(text, beside=button)])
