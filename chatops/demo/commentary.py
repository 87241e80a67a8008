"""What the demo says: an opening, the moments that matter as they happen, and an ending."""

import shlex
from collections.abc import Iterator

from chatops.cli.output import count, paint, safe, wrapped
from chatops.cli.render import cards, lanes
from chatops.cli.render.story import stories_lines
from chatops.narration import narrate
from relay_events.aggregates.decision import events as decision
from relay_events.aggregates.lane import events as lane
from relay_events.aggregates.review.events import ReviewApproved
from relay_events.bootstrap import Relay
from relay_events.projections.shapes import Card, Json

_TOLD = (
    lane.NoteAdded.type,
    lane.LaneLanded.type,
    lane.LaneBlocked.type,
    lane.LaneCancelled.type,
    ReviewApproved.type,
    decision.CheckRan.type,
    decision.DecisionAnswered.type,
    decision.DecisionHandedOver.type,
    decision.AnswerUndone.type,
)
_MARGIN = 9


def opening(relay: Relay, people: str) -> list[str]:
    about = f"The agents are scripted{people}. Git, the tests, the checks and the log are real."
    prompts = [
        safe(f"  {row['lane']}  {row['prompt']}") + (paint(f"  after {row['after'][0]}", "dim") if row["after"] else "")
        for row in relay.views.lanes()
    ]
    return [paint("Eight changes to a web shop's checkout, side by side", "bold"), wrapped(about), "", *prompts, ""]


def moment(entry: Json) -> list[str]:
    """Nothing for the many handoffs that simply pass."""
    if not (sentence := _sentence(entry)):
        return []
    label = f"lane {'+'.join(map(str, entry['lanes']))} ".ljust(_MARGIN)
    return [wrapped(sentence, _MARGIN, paint(label, "dim"))]


def asked(card: Card) -> list[str]:
    if card["kind"] == "review":
        return [cards.heading(card)]
    heading, title, *options = cards.brief_card(card)
    return ["", heading, title, *(paint(wrapped(ground, 2), "dim") for ground in _grounds(card)), *options, ""]


def ending(relay: Relay) -> Iterator[str]:
    """A story that was cut short is not summed up."""
    rows = relay.views.lanes()
    answers = [entry["actor"]["kind"] for entry in relay.views.events(types=[decision.DecisionAnswered])]
    landed, by_people = sum(row["state"] == "landed" for row in rows), answers.count("person")
    yield ""
    yield paint(f"{landed} of {count(len(rows), 'lane')} landed", "bold")
    yield from (line for row in rows if row["state"] != "landed" for line in lanes.lane_lines(row))
    if relay.views.current_lanes():
        return
    by_rule = f", and a rule made {len(answers) - by_people} more" if len(answers) > by_people else ""
    yield f"People made {count(by_people, 'decision')}{by_rule}. Agents settled the rest between them."
    yield from _explained(relay, "locales/en.json", '"card_declined"')


def next_steps(relay: Relay, *, unset_store: bool) -> list[str]:
    going_on = {"relay run": "go on with the lanes", "relay hand --all": "what waits for a person"}
    steps = {
        **(going_on if relay.views.current_lanes() else {}),
        "relay lanes": "every lane",
        "relay lane 7": 'a false "done", and how it was caught',
        "relay why shop/payments.py:6": "the story of another line",
        "relay rules": "what Relay has learned",
        "relay audit verify": "check the log against git",
        "relay serve": "all of it in a browser",
    }
    return [
        "",
        paint("The shop is yours to explore", "bold"),
        safe(f"  cd {shlex.quote(str(relay.checkout))}"),
        *(["  unset RELAY_STORE"] if unset_store else []),
        *(f"  {command:<31}{paint(f'# {gives}', 'dim')}" for command, gives in steps.items()),
        "",
        "To begin in a repository of your own, run `relay init` there.",
    ]


def _sentence(entry: Json) -> str | None:
    """A send-back that only carries an answer to the builder is no news, and neither is the note of its fix."""
    data, kind = entry["data"], entry["type"]
    if kind == lane.WorkChecked.type and (check := data["check"])["by"] == "relay" and check["result"] == "failed":
        if check["stage"] == "land":
            return f"Fails on the merged tree. {check['summary']}"
        codes = ", ".join(finding["code"] for finding in check["findings"])
        return f"The builder says that it is done. Relay's check sends it back: {codes}"
    if (kind == lane.NoteAdded.type and data["text"].startswith("Fixed after")) or entry["actor"]["kind"] == "rule":
        return None
    if kind == decision.RuleWanted.type:
        return f"{entry['actor']['name']} makes that answer a rule"
    return narrate(entry) if kind in _TOLD else None


def _explained(relay: Relay, path: str, text: str) -> list[str]:
    lines = (relay.repo.read("main", path) or b"").decode().split("\n")
    line = next((number for number, each in enumerate(lines, 1) if text in each), 1)
    explained = relay.explainer.why(path, range(line, line + 1), "main")
    return ["", paint(f"$ relay why {path}:{line}", "bold"), *stories_lines(explained)]


def _grounds(card: Card) -> Iterator[str]:
    yield from (f"{quote['path']}:{quote['line']}  {quote['text']}" for quote in card["quotes"])
    yield from (f"{claim['by']}: {claim['text']}" for claim in card["claims"] if claim["by"] != "relay")
    yield from (f"{fact['label']}: {fact['text'] or 'not checked'}" for fact in card["facts"][1:])
    if card["kind"] in ("decide", "pick"):
        yield card["why"]
