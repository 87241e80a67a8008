"""A lane in Slack: the message that heads its thread, and what people are told of it."""

from collections.abc import Iterable
from typing import cast, get_args

from chatops.narration import narrate, origin, requirements
from chatops.slack.blocks import layout
from chatops.slack.blocks.elements import Button
from chatops.slack.blocks.markup import Json, Markup, bold, code, join, strike
from chatops.slack.views import parts
from chatops.slack.views.parts import Blocks, press
from chatops.slack.views.scene import Scene
from relay_events.aggregates.records import Stage
from relay_events.projections.shapes import LaneRow

STORY_LINES, DIFF_LINES = 20, 100


def head(row: LaneRow, scene: Scene) -> Blocks:
    lane, over = row["lane"], row["column"] == "done"
    hint = (
        ""
        if over
        else "Reply in the thread to ask about it, or to propose a requirement, with screenshots if you like."
    )
    return [
        layout.section(bold(f"Lane {lane}") + " for " + scene.ping([row["author"]])),
        layout.quote(row["prompt"]),
        layout.section(join(["" if over else _track(row), "" if row["state"] == "running" else standing(row)], "\n")),
        layout.actions(*controls(row), press("Requirements", "ask_lane", lane)),
        layout.context(hint, scene.link(f"lanes/{lane}")),
    ]


def standing(row: LaneRow) -> str:
    if row["state"] == "landed" and row["commit"]:
        return f"Landed as {row['commit'][:10]}."
    plain = {"running": f"At {row['stage'].title()}.", "backlog": "In the backlog.", "blocked": "Blocked:"}
    return parts.without_terminal(f"{plain.get(row['state'], '')} {row['reason'] or ''}".strip())


def resume(row: LaneRow) -> Button | None:
    if row["state"] == "blocked":
        return press("Retry", "retry", row["lane"], style="primary")
    return press("Start", "start", row["lane"], style="primary") if row["state"] in ("backlog", "paused") else None


def controls(row: LaneRow) -> list[Button]:
    if row["column"] == "done":
        return []
    return [resume(row) or press("Pause", "pause", row["lane"]), press("Cancel", "ask_cancel", row["lane"])]


def contract(lane: Json) -> Blocks:
    """Where the lane stands, and its requirements. `lane` is its detail."""
    number, listed = lane["lane"], requirements(lane)
    planned = [f"{n}. {text}" for n, text, added in listed if not added]
    return [
        layout.section(bold(f"Lane {number}") + f" · {standing(cast(LaneRow, lane))}"),
        layout.paragraph("\n".join(planned) or f"It has no contract yet. Its prompt: {lane['prompt']}"),
        *(
            layout.section(
                f"{n}. {text} ({origin(added)})",
                beside=None if lane["column"] == "done" else take_back(number, added["id"]),
            )
            for n, text, added in listed
            if added
        ),
    ]


def story(lane: Json, entries: Iterable[Json], diff: str | None) -> Blocks:
    told = list(filter(None, map(narrate, entries)))
    return [
        *contract(lane),
        layout.section(bold("Story") + (f" (the last {STORY_LINES} of {len(told)})" if told[STORY_LINES:] else "")),
        layout.bullets(map(parts.without_terminal, told[-STORY_LINES:])),
        *([layout.section(bold("Diff")), *parts.diff(diff, DIFF_LINES)] if diff else []),
    ]


def take_back(lane: int, requirement: str) -> Button:
    return press(f"Take back {requirement}", "withdraw", lane, requirement)


def requirement(row: LaneRow, entry: Json, scene: Scene) -> Blocks:
    """Says in the lane's thread that one was added or taken back."""
    return [layout.paragraph(narrate(entry) or ""), layout.actions(press("Requirements", "ask_lane", row["lane"]))]


def blocked(row: LaneRow, reason: str, scene: Scene, *, still: bool) -> Blocks:
    lane = row["lane"]
    if not still:
        return [layout.section(strike(f"Lane {lane} was blocked.")), layout.context(parts.without_terminal(reason))]
    return [
        layout.section(scene.ping([row["author"]]) + ", " + bold(f"lane {lane} is blocked")),
        layout.quote(parts.line(row["prompt"], 300)),
        layout.paragraph(parts.without_terminal(reason)),
        layout.actions(*controls(row)),
        layout.context("Reply in this thread to ask why, or to propose a requirement.", scene.link(f"lanes/{lane}")),
    ]


def landed(row: LaneRow, scene: Scene) -> Blocks:
    return [layout.section(":tada: " + scene.ping([row["author"]]) + f", lane {row['lane']} is done. {standing(row)}")]


def notice(row: LaneRow, watcher: str, paths: list[str], scene: Scene) -> Blocks:
    return [
        layout.section(scene.ping([watcher]) + ", " + bold(f"lane {row['lane']} changed files that you watch")),
        layout.quote(parts.line(row["prompt"], 600)),
        layout.context(join(map(code, paths[:10]), " "), f"and {len(paths) - 10} more" if paths[10:] else None),
        layout.context(f"{standing(row)} Nothing is asked of you. A reply in this thread goes to {row['author']}."),
    ]


def remark(row: LaneRow, entry: Json, scene: Scene) -> Blocks:
    about = f"lane {row['lane']} ({parts.line(row['prompt'], 80)})"
    return [
        layout.section(scene.ping([row["author"]]) + f", {entry['actor']['name']} replied to the landing of {about}:"),
        layout.quote(entry["data"]["text"]),
        layout.actions(press("Make it a lane", "ask_follow_up", entry["position"])),
    ]


def _track(row: LaneRow) -> Markup:
    return join((bold(stage.title()) if stage == row["stage"] else stage.title() for stage in get_args(Stage)), " › ")
