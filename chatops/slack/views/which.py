"""What Relay says when it does not know which project is meant, or does not run the one that is."""

from collections.abc import Sequence
from typing import NamedTuple

from chatops.slack.blocks import layout, surfaces
from chatops.slack.blocks.marks import Mark
from chatops.slack.blocks.surfaces import Message
from chatops.slack.views import parts
from chatops.slack.views.parts import press

MOST_ROWS, MOST_BUTTONS = 20, 50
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
    title, described = "Which project is that for? Nothing has been done yet.", any(each.about for each in choices)
    shown = choices[: MOST_ROWS if described else MOST_BUTTONS]
    buttons = [each.mark.on_button(press(each.name, "choose", *kept)) for each in shown]
    rows = [layout.section(parts.line(each.about), beside=b) for each, b in zip(shown, buttons, strict=True)]
    more = f"{left_out} more have no button. " if (left_out := len(choices) - len(shown)) else ""
    how = f"{more}A command or an answer can begin with its project's name, as in “{shown[0].name} lanes”."
    hint = layout.context(how, note)
    offered = rows if described else [layout.actions(*buttons)]
    return surfaces.message(title, [layout.section(title), layout.quote(words), *offered, hint])


def not_run(mark: Mark) -> str:
    project = f"another project, {mark.project}," if mark.project else "another project"
    return f"That is from {project} or from an earlier log, which this server does not run. It did nothing. {ELSEWHERE}"


def refusal(problem: str, typed: str) -> Message:
    return surfaces.message(problem, [layout.section(problem), layout.quote(typed)] if typed else [])
