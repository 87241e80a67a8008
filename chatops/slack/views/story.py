"""One lane's contract, story and diff: in brief for a message, and at length for a modal."""

from chatops import story
from chatops.phrases import origin, requirements
from chatops.slack.blocks import layout, surfaces
from chatops.slack.blocks.markup import Json, bold
from chatops.slack.blocks.surfaces import Message
from chatops.slack.views import lanes, parts
from chatops.slack.views.parts import Blocks
from chatops.slack.views.render_context import RenderContext
from relay_events.aggregates.lane import Lane
from relay_events.bootstrap import Relay
from relay_events.projections.lanes import lane_detail, lane_row

IN_MESSAGE, IN_MODAL = (20, 60), (300, 1500)
"""How many sentences of the story, and how many lines of the diff."""
SENTENCES_IN_BLOCK, LONGEST_SENTENCE, OUTPUT_LINES = 10, 900, 300


def status(relay: Relay, number: int) -> Message:
    lane = relay.app.snapshots.get(Lane, number)
    blocks = _standing(lane, story.blockage(relay, lane_row(lane)))
    return surfaces.message(f"Lane {number}", [*blocks, layout.actions(lanes.opening(number))])


def message(relay: Relay, number: int) -> Message:
    lane = relay.app.snapshots.get(Lane, number)
    blocks = [*_standing(lane, story.blockage(relay, lane_row(lane))), *_history(relay, lane, *IN_MESSAGE)]
    return surfaces.message(f"Lane {number}", [*blocks, layout.actions(parts.press("Show more", "open", number))])


def modal(relay: Relay, number: int, problem: str = "") -> Json:
    lane = relay.app.snapshots.get(Lane, number)
    blocked = story.blockage(relay, lane_row(lane))
    blocks = [layout.section(f":warning: {problem}") if problem else None, *_standing(lane, blocked)]
    if blocked and blocked.output:
        lines = RenderContext(relay.journal.evidence.get).text(blocked.output.evidence).splitlines()
        blocks += [_title("Output", len(lines), OUTPUT_LINES), *parts.excerpt(lines[-OUTPUT_LINES:], OUTPUT_LINES)]
    return surfaces.modal(f"Lane {number}", [*blocks, *_history(relay, lane, *IN_MODAL)])


def _standing(lane: Lane, blocked: story.Blockage | None) -> Blocks:
    row, listed = lane_row(lane), requirements(lane_detail(lane))
    planned = [f"{n}. {text}" for n, text, added in listed if not added]
    headline = bold(blocked.headline) if blocked else bold(f"Lane {lane.number}") + f" · {lanes.standing(row)}"
    return [
        layout.section(headline),
        layout.quote(parts.line(lane.prompt, 600)),
        *(lanes.why_blocked(blocked) if blocked else []),
        layout.actions(*lanes.controls(row), lanes.telling(lane.number) if lane.live else None),
        layout.section(bold("Answer" if row["answer"] else "Contract")),
        layout.paragraph(row["answer"] or "\n".join(planned) or f"It has none{' yet' * lane.live}."),
        *(
            layout.section(
                f"{n}. {text} ({origin(added)})",
                beside=lanes.take_back(lane.number, added["id"]) if lane.live else None,
            )
            for n, text, added in listed
            if added
        ),
        layout.bullets(f"Out of scope: {text}" for text in (lane.contract.out_of_scope if lane.contract else ())),
        *lanes.assumptions(lane.number, lane_detail(lane)["assumptions"]),
    ]


def _history(relay: Relay, lane: Lane, sentences: int, diff_lines: int) -> Blocks:
    told = [_sentence(each) for each in story.tell(relay.views.events(lane=lane.number))]
    kept, (diff, _) = told[-sentences:], story.change_of(relay, lane)
    return [
        _title("Story", len(told), sentences),
        *(layout.bullets(kept[n : n + SENTENCES_IN_BLOCK]) for n in range(0, len(kept), SENTENCES_IN_BLOCK)),
        *([layout.section(bold("Diff")), *parts.diff(diff, diff_lines)] if diff else []),
    ]


def _sentence(told: story.Told) -> str:
    """A person's own words are never reworded."""
    text = "\n".join(parts.line(each, LONGEST_SENTENCE) for each in (told.sentence, *told.details[:10]))
    return text if told.event["actor"]["kind"] == "person" else parts.without_terminal(text)


def _title(title: str, size: int, most: int) -> layout.Block:
    return layout.section(bold(title) + (f" (the last {most} of {size} lines)" if size > most else ""))
