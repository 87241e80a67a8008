"""A newcomer's way in: the button that asks, the admins' message, and the answer."""

from collections.abc import Mapping

from chatops.slack.blocks import layout
from chatops.slack.blocks.marks import Mark
from chatops.slack.blocks.markup import Json, bold, code, mention
from chatops.slack.views.parts import Blocks, press
from relay_events.aggregates.access import AccessGranted

STRANGER = "Relay does not know you yet. Ask an admin for access, or to be added under [people]."
MOST_BUTTONS = 50


def offer(problem: str, projects: Mapping[str, Mark]) -> Blocks:
    """A button for each project, by its name."""
    labels = {mark: f"Ask for access to {name}" if mark.name else "Ask for access" for name, mark in projects.items()}
    buttons = [mark.on_button(press(label, "request_access")) for mark, label in labels.items()]
    more = "For another project, type /relay PROJECT hand" if buttons[MOST_BUTTONS:] else None
    return [layout.section(problem), layout.actions(*buttons[:MOST_BUTTONS]), layout.context(more)]


def request(asked: Json, project: str, answer: Json | None) -> Blocks:
    """For an admin. `answer` is the event that has settled it."""
    account = asked["account"]
    who = layout.section(mention(account) + f" ({asked['name']}) asks for access to " + bold(project) + ".")
    if answer:
        return [who, layout.section(f"{answer['actor']['name']} {_outcome(answer, 'them')}."), _undoing(answer)]
    return [
        who,
        layout.actions(
            press("Let them in", "grant", account, style="primary"),
            press("As a viewer", "grant_viewing", account),
            press("Decline", "decline", account),
        ),
        layout.context(
            "Once in, they can start and steer lanes. A viewer can only look. Your answer goes on the project's log."
        ),
    ]


def answer_text(answer: Json, project: str) -> str:
    """For the newcomer."""
    start = " /relay help shows what you can do." if answer["type"] == AccessGranted.type else ""
    return f"You asked for access to {project}, and {answer['actor']['name']} {_outcome(answer, 'you')}.{start}"


def _outcome(answer: Json, whom: str) -> str:
    if answer["type"] != AccessGranted.type:
        return "declined"
    return f"let {whom} in{' as a viewer' if answer['data']['entry']['roles'] else ''}"


def _undoing(answer: Json) -> layout.Block | None:
    revoking = code(f"relay people revoke {answer['data']['name']}") + " takes that back."
    return layout.context(revoking) if answer["type"] == AccessGranted.type else None
