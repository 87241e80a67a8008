"""What fills the screen in place of the lanes and the hand: evidence, forks side by side, a lane, notes, help."""

from functools import partial

from rich.text import Text

from chatops import qualified, story
from chatops.cli.output import count, paint, wrapped
from chatops.cli.render import cards, lanes
from chatops.cli.render.pictures import picture_lines
from chatops.tui.answering import recommended_with_it
from chatops.tui.compare import side_by_side
from chatops.tui.lanes import lane_line
from chatops.tui.lines import fitted
from chatops.tui.state import Page, ScreenState
from relay_events.aggregates.lane import Lane
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError
from relay_events.projections.actions import offered
from relay_events.projections.lanes import lane_detail
from relay_events.projections.shapes import Card
from relay_events.runner.services import EvidenceKeeper

LONGEST_EVIDENCE = 200_000
MOST_NOTES = 500
KEYS = {
    "j k ↓ ↑": "the next or previous card; on a page, scroll",
    "Space b": "a screenful down or up",
    "1 to 9": "choose that option",
    "Enter": "take the recommendation, or accept the read-back",
    "A": "show the cards asked with this one; again, take their recommendations",
    "/": "answer in your own words, which are read back first",
    "s": "send those words as they are",
    "n": "add a note or a condition to your answer",
    "@ t": "hand the card to a teammate; take it back",
    "h": "put the card on hold, or lift its hold",
    "e": "the evidence; y there runs the check that it shows",
    "c": "compare the options side by side",
    "z": "undo your last answer or review, while it counts down",
    "r": "make a rule of the answer just given, or of the next one",
    "+ -": "your last answer needed you, or did not",
    "o l": "open the lane; list all lanes",
    "g x": "on a lane's page: correct an assumption; take a requirement back",
    "w": "Worth knowing",
    "Esc": "go back",
    "q": "leave. Nothing is lost, and `relay run` goes on from here",
}


def page_lines(ui: ScreenState, page: Page, width: int) -> tuple[str, list[Text]]:
    """Its title and its lines."""
    relay = ui.item.relay if ui.item and page.about_card else ui.relay
    match page.name:
        case "evidence" if ui.item:
            return f"Evidence for {ui.item.id}", fitted(
                _evidence(relay, qualified.card(ui.item.project, ui.item.card)), width
            )
        case "compare" if ui.item:
            columns = side_by_side(ui.item.card, partial(_read, relay), width)
            return f"The options of {ui.item.id}", columns + fitted(picture_lines(relay, ui.item.card), width)
        case "recommended" if ui.item:
            asked = (qualified.card(ui.item.project, card) for card in recommended_with_it(ui, ui.item))
            lines = [line for card in asked for line in (*cards.full_card(card), "")]
            return "Take every recommendation?", fitted(lines, width)
        case "lane":
            return f"Lane {page.lane}", fitted(_story(relay, page.lane), width)
        case "lanes":
            return "All lanes", [lane_line(ui.view, row, width) for row in ui.view.lanes]
        case "notes":
            notes = [lanes.note_line(note) for note in relay.views.notes(last=MOST_NOTES)]
            return "Worth knowing", fitted(notes or ["Nothing yet."], width)
    return "Keys", [Text.assemble((f"  {key:<10}", "bold"), does) for key, does in KEYS.items()]


def _evidence(relay: Relay, card: Card) -> list[str]:
    if (check := card["check"]) and "run_check" in offered(card):
        offer = f"This check is on offer. It runs {count(check['runs'], 'time')}, where the project's tests run:"
        last = [wrapped(f"The last try was inconclusive. {check['summary']}", 2), ""] if check["summary"] else []
        command = lanes.quoted(check["command"], 4)
        return [*cards.evidence(card, partial(_read, relay)), "", *last, wrapped(offer, 2), "", *command]
    raw = [*cards.evidence(card, partial(_read, relay)), *picture_lines(relay, card)]
    return [*cards.full_card(card)[1:], *(raw or ["", paint("  There is no further evidence.", "dim")])]


def _story(relay: Relay, number: int) -> list[str]:
    lane, views = relay.app.snapshots.get(Lane, number), relay.views
    heading = lanes.lane_heading(
        lane_detail(lane, views.lane(number, activity=True)["activity"]), story.blockage(relay, views.lane(number))
    )
    told = story.tell(views.events(lane=number))
    return [*heading, "", *(line for each in told for line in lanes.told_lines(each, f"{each.event['at'][11:19]}Z"))]


def _read(relay: Relay, name: str) -> str | None:
    try:
        text = EvidenceKeeper(relay.app, relay.writer).text_of(name)
    except RelayError as error:
        return error.message
    if text is None or len(text) <= LONGEST_EVIDENCE:
        return text
    half = LONGEST_EVIDENCE // 2
    return f"{text[:half]}\n[The middle is left out here. `relay show` prints all of a diff.]\n{text[-half:]}"
