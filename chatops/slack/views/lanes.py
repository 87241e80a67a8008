"""A lane in Slack: the message that heads its thread, and what people are told of it."""

from collections.abc import Sequence
from typing import get_args

from chatops.narration import narrate
from chatops.phrases import ASSUMED, assumption_text, problem_text
from chatops.slack.blocks import layout
from chatops.slack.blocks.elements import Button
from chatops.slack.blocks.markup import Json, Markup, bold, code, join, strike
from chatops.slack.views import parts
from chatops.slack.views.parts import Blocks, press
from chatops.slack.views.render_context import RenderContext
from chatops.story import Blockage
from relay_events.aggregates.records import Stage
from relay_events.projections.shapes import LaneRow


def head(row: LaneRow, render: RenderContext) -> Blocks:
    lane, over = row["lane"], row["column"] == "done"
    hint = (
        ""
        if over
        else "Reply in the thread to ask about it, or to propose a requirement, with screenshots if you like."
    )
    return [
        layout.section(bold(f"Lane {lane}") + " for " + render.ping([row["author"]])),
        layout.quote(row["prompt"]),
        layout.section(join(["" if over else _track(row), "" if row["state"] == "running" else standing(row)], "\n")),
        layout.actions(*controls(row), opening(lane)),
        layout.context(hint, render.link(f"lanes/{lane}")),
    ]


def standing(row: LaneRow) -> str:
    if row["mark"] == "reverted":
        return f"Reverted. {row['reason']}"
    if row["state"] == "landed" and row["commit"]:
        return f"Landed as {row['commit'][:10]}."
    if row["state"] == "answered":
        return "Answered."
    stage = row["stage"].title()
    plain = {"running": f"At {stage}.", "backlog": "In the backlog.", "blocked": f"Blocked at {stage}:"}
    return parts.without_terminal(f"{plain.get(row['state'], '')} {row['reason'] or ''}".strip())


def resume(row: LaneRow) -> Button | None:
    if row["state"] == "taken":
        return press("Give back", "give", row["lane"], style="primary")
    if row["state"] == "blocked":
        return press("Retry", "retry", row["lane"], style="primary")
    return press("Start", "start", row["lane"], style="primary") if row["state"] in ("backlog", "paused") else None


def controls(row: LaneRow) -> list[Button]:
    if row["column"] == "done":
        return [press("Revert…", "ask_revert", row["lane"])] if row["commit"] and row["mark"] == "merged" else []
    take = [] if row["taken_by"] else [press("Take it over", "take", row["lane"])]
    return [resume(row) or press("Pause", "pause", row["lane"]), *take, press("Cancel", "ask_cancel", row["lane"])]


def opening(lane: int) -> Button:
    return press("Requirements and story", "open", lane)


def telling(lane: int) -> Button:
    return press("Add a requirement", "ask_tell", lane)


def take_back(lane: int, requirement: str) -> Button:
    return press(f"Take back {requirement}", "withdraw", lane, requirement)


def requirement(row: LaneRow, entry: Json, render: RenderContext) -> Blocks:
    """Says in the lane's thread that one was added or taken back."""
    return [layout.paragraph(narrate(entry) or ""), layout.actions(opening(row["lane"]))]


def blocked(blockage: Blockage, person: str, render: RenderContext) -> Blocks:
    row = blockage.row
    return [
        layout.section(render.ping([person]) + ", " + bold(f"lane {row['lane']} is blocked at {row['stage'].title()}")),
        layout.quote(parts.line(row["prompt"], 300)),
        *why_blocked(blockage),
        layout.actions(*controls(row), telling(row["lane"]), opening(row["lane"])),
        layout.context("Reply in this thread to ask about it.", render.link(f"lanes/{row['lane']}")),
    ]


def why_blocked(blockage: Blockage) -> Blocks:
    output = blockage.output
    return [
        layout.paragraph(parts.without_terminal(blockage.cause)),
        layout.bullets(blockage.findings),
        *([layout.context(f"{output.title}:"), layout.preformatted("\n".join(output.lines))] if output else []),
        layout.context(parts.without_terminal(blockage.next_step)),
    ]


def was_blocked(lane: int, sentence: str) -> Blocks:
    return [layout.section(strike(f"Lane {lane} was blocked.")), layout.context(parts.without_terminal(sentence))]


def problem(row: LaneRow, entry: Json, person: str, render: RenderContext) -> Blocks:
    """For someone who approved, confirmed or added the lane."""
    part = "added" if person == row["author"] else "approved"
    return [
        layout.section(":warning: " + render.ping([person]) + f", you {part} lane {row['lane']}:"),
        layout.quote(parts.line(row["prompt"], 300)),
        layout.paragraph(problem_text(entry)),
        layout.actions(press("Make it a lane", "ask_follow_up", entry["position"]), opening(row["lane"])),
    ]


def landed(row: LaneRow, render: RenderContext) -> Blocks:
    return [layout.section(":tada: " + render.ping([row["author"]]) + f", lane {row['lane']} is done. {standing(row)}")]


def taken(row: LaneRow, how: str, person: str, render: RenderContext) -> Blocks:
    """For whoever has taken the lane and, if they keep it long, its author."""
    return [
        layout.section(render.ping([person]) + f", no agent works on lane {row['lane']}:"),
        layout.quote(parts.line(row["prompt"], 300)),
        layout.paragraph(join(code(part) if n % 2 else part for n, part in enumerate(how.split("`")))),
        layout.actions(resume(row), opening(row["lane"])),
    ]


def reverted(row: LaneRow, entry: Json, person: str, render: RenderContext) -> Blocks:
    return [
        layout.section(":rewind: " + render.ping([person]) + ", " + bold(f"lane {row['lane']} was reverted")),
        layout.quote(parts.line(row["prompt"], 300)),
        layout.paragraph(entry["data"]["reason"]),
        layout.actions(opening(row["lane"])),
    ]


def answered(row: LaneRow, render: RenderContext) -> Blocks:
    return [
        layout.section(render.ping([row["author"]]) + f", lane {row['lane']} needed no change. You asked:"),
        layout.quote(parts.line(row["prompt"], 300)),
        layout.paragraph(row["answer"] or ""),
        layout.context(render.link(f"lanes/{row['lane']}")),
    ]


def assumptions(lane: int, listed: Sequence[Json]) -> Blocks:
    """What its agents chose without asking, and a button for each that still stands."""
    buttons = (correcting(lane, each["id"]) for each in listed if not each["correction"])
    return [layout.bullets(bold(f"{ASSUMED}, ") + assumption_text(each) for each in listed), layout.actions(*buttons)]


def correcting(lane: int, assumption: str, label: str = "") -> Button:
    return press(label or f"Correct {assumption}", "ask_correct", lane, assumption)


def notice(row: LaneRow, watcher: str, paths: list[str], render: RenderContext) -> Blocks:
    return [
        layout.section(render.ping([watcher]) + ", " + bold(f"lane {row['lane']} changed files that you watch")),
        layout.quote(parts.line(row["prompt"], 600)),
        layout.context(join(map(code, paths[:10]), " "), f"and {len(paths) - 10} more" if paths[10:] else None),
        layout.context(f"{standing(row)} Nothing is asked of you. A reply in this thread goes to {row['author']}."),
    ]


def remark(row: LaneRow, entry: Json, render: RenderContext) -> Blocks:
    about = f"lane {row['lane']} ({parts.line(row['prompt'], 80)})"
    return [
        layout.section(render.ping([row["author"]]) + f", {entry['actor']['name']} replied to the landing of {about}:"),
        layout.quote(entry["data"]["text"]),
        layout.actions(press("Make it a lane", "ask_follow_up", entry["position"])),
    ]


def _track(row: LaneRow) -> Markup:
    return join((bold(stage.title()) if stage == row["stage"] else stage.title() for stage in get_args(Stage)), " › ")
