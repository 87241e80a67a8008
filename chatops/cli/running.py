"""`relay run`: its progress where there is no terminal, and where things stand at the end."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait

from chatops import hosting, story
from chatops.cli import output, session
from chatops.cli.render import cards, lanes
from chatops.narration import narrate
from relay_events.aggregates.lane.events import ENDINGS
from relay_events.bootstrap import Relay
from relay_events.projections.shapes import LaneRow

PROGRESS_SECONDS = 0.1


def with_progress(relay: Relay, stop: threading.Event, since: int) -> None:
    relay.settings()
    if relay.settings_problem:
        output.warn(relay.settings_problem)
    with ThreadPoolExecutor(1) as thread:
        work, over = thread.submit(hosting.work, relay, stop, until_idle=True), False
        try:
            while not over:
                over = bool(wait([work], PROGRESS_SECONDS).done)
                for entry in relay.views.events(after=since):
                    since = entry["position"]
                    if (sentence := narrate(entry)) and entry["lanes"]:
                        output.warn(f"lane {', '.join(map(str, entry['lanes']))}: {output.one_line(sentence, 400)}")
        except BaseException:
            stop.set()
            raise
        work.result()


def lanes_since(relay: Relay, position: int) -> list[LaneRow]:
    """The unfinished lanes, and those that have ended since."""
    ended = relay.views.events(after=position, types=ENDINGS)
    rows = [*relay.views.current_lanes(), *(relay.views.lane(entry["lanes"][0]) for entry in ended)]
    return sorted(rows, key=lambda row: row["lane"])


def summary(relay: Relay, rows: list[LaneRow], reader: str) -> list[str]:
    blocked = [each for row in rows if (each := story.blockage(relay, row))]
    brief: list[LaneRow] = [{**row, "reason": None} if row["state"] == "blocked" else row for row in rows]
    lines = [line for row in brief for line in lanes.lane_lines(row)]
    lines += [line for each in blocked for line in ("", *lanes.blocked_lane(each))]
    for card in (hand := relay.views.hand()):
        lines += ["", *cards.brief_card(card), output.paint(f"  {cards.how_to_answer(card)}", "dim")]
    lines += cards.how_to_take_all([card for card in hand if reader in card["to"]])
    if unfinished(relay, rows):
        lines += ["", "Stopped with work under way. Nothing is lost: any server, or the next `relay run`, goes on."]
    return lines or ['Nothing to do. `relay run "your prompt"` starts a lane.']


def unfinished(relay: Relay, rows: list[LaneRow]) -> bool:
    """Whether the person left while something could still move."""
    answered = any(card["status"] != "open" for card in relay.views.live_cards())
    return answered or any(row["state"] == "running" for row in rows)


def exit_code(rows: list[LaneRow]) -> int:
    live = {row["lane"] for row in rows if row["column"] != "done"}
    behind = [row for row in rows if row["waits_for"] == "lanes"]
    needs_others = any(row["after_elsewhere"] or not live.issuperset(row["after"]) for row in behind)
    if needs_others or any(row["waits_for"] not in (None, "lanes", "provider") for row in rows):
        return session.WAITING
    return 1 if any(row["state"] == "blocked" for row in rows) else 0
