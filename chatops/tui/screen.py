"""Lays out the whole screen: the lanes, Worth knowing, the hand and the footer."""

from rich.text import Text

from chatops import qualified
from chatops.cli.output import count, one_line, paint, safe, wrapped
from chatops.cli.render import cards, lanes
from chatops.palette import KINDS
from chatops.tui.footer import footer
from chatops.tui.lanes import lane_pane, tally
from chatops.tui.lines import colour, cut, fitted, heading, spread
from chatops.tui.log_view import HandItem
from chatops.tui.pages import page_lines
from chatops.tui.state import Page, ScreenState

LANES_BEFORE_NOTES = 3


class Screen:
    def __init__(self, ui: ScreenState) -> None:
        self._ui = ui
        self._page: tuple[object, str, list[Text]] | None = None

    def lines(self, width: int, height: int) -> list[Text]:
        ui = self._ui
        bottom = footer(ui, width)
        room = max(height - len(bottom) - 1, 0)
        middle = self._paged(ui.page, width, room) if ui.page else self._home(width, room)
        lines = [self._top(width), *middle[:room], *[Text()] * (room - len(middle)), *bottom]
        return [cut(line, width) for line in lines[-height:]]

    def _top(self, width: int) -> Text:
        ui = self._ui
        actor = ui.item.actor if ui.item else ui.actor_for(None)
        left = Text.assemble(("Relay", "bold"), "  ", tally(ui.view.lanes))
        return spread(left, Text(one_line(f"you are {actor.name}"), "dim"), width)

    def _paged(self, page: Page, width: int, room: int) -> list[Text]:
        ui = self._ui
        # Evidence can be long, and changes only with its card.
        version = (page, width, ui.item.card if ui.item and page.about_card else ui.view.position)
        if self._page is None or self._page[0] != version:
            self._page = (version, *page_lines(ui, page, width))
        _, title, lines = self._page
        style = colour(ui.item.card["kind"]) if ui.item and page.about_card else "bold"
        return [heading(Text.assemble((title, style)), width), *self._window(lines, room - 1)]

    def _home(self, width: int, room: int) -> list[Text]:
        """The card gets the room that it needs, the lanes the rest, and notes and further cards what is left."""
        view, item = self._ui.view, self._ui.item
        card = self._card(item, width) if item else self._no_card(width)
        notes = [cut(f"Worth knowing, lane {note['lane']}: {note['text']}", width, "dim") for note in view.notes]
        news = [*view.news, *(f"{each.headline}: {each.cause}" for each in view.blocked if item)]
        notes += [cut(sentence, width, "bold") for sentence in news]
        fixed = 1 + bool(notes)
        if len(card) + fixed + len(view.lanes) > room:
            card = [line for line in card if line.plain.strip(" ▌")]
        if len(card) + fixed + min(len(view.lanes), LANES_BEFORE_NOTES) > room:
            notes, fixed = [], 1
        lane_room = max(room - fixed - len(card), 0)
        top = lane_pane(
            view, item.card["impact"]["lanes"] if item and item.is_own and not item.offer else (), width, lane_room
        )
        spare = max(room - fixed - len(top) - len(card), 0)
        top += [Text()] if spare > len(notes) else []
        top += notes[-1 - spare :]
        shown = self._window(card, room - len(top) - 1)
        return [*top, self._strip(width), *shown, Text(), *(self._brief(x) for x in view.hand if x != item)]

    def _no_card(self, width: int) -> list[Text]:
        view = self._ui.view
        if view.blocked:
            return fitted([line for each in view.blocked for line in (*lanes.blocked_lane(each), "")], width)
        meanwhile = "The agents are at work." if view.can_move else "Nothing can move."
        return [Text(f"  Nothing waits for you. {meanwhile}", "dim")]

    def _window(self, lines: list[Text], room: int) -> list[Text]:
        ui, room = self._ui, max(room, 2)
        ui.scroll = min(ui.scroll, len(lines) - room + 1) if len(lines) > room else 0
        ui.room = room - 1 if len(lines) > room else room
        ui.below = max(len(lines) - ui.scroll - ui.room, 0)
        shown = lines[ui.scroll : ui.scroll + ui.room]
        above = [f"↑ {count(ui.scroll, 'line')}: b"] if ui.scroll else []
        below = [f"↓ {count(ui.below, 'more line')}: Space"] if ui.below else []
        return [*shown, Text(f"  {'   '.join(above + below)}", "bold")] if above or below else shown

    def _strip(self, width: int) -> Text:
        hand, item = self._ui.view.hand, self._ui.item
        at = hand.index(item) if item in hand else 0
        title = Text.assemble((f"Hand {at + 1}/{len(hand)}" if len(hand) > 1 else "Hand", "bold"))
        for other in hand[max(at - 2, 0) :][: width // 8] if len(hand) > 1 else ():
            tab = _label(other)
            title += Text.assemble(" [", tab, "]") if other == item else Text.assemble("  ", tab, " ")
        return heading(title, width)

    def _brief(self, item: HandItem) -> Text:
        whose = f" (for {' or '.join(item.card['to']) or 'an admin'})" if item.refusal else ""
        title = item.offer["text"] if item.offer else item.card["title"]
        return Text.assemble(" ", _label(item), (safe(whose), "dim"), "  ", one_line(title))

    def _card(self, item: HandItem, width: int) -> list[Text]:
        ui, card = self._ui, item.card
        if offer := item.offer:
            rendered = [
                paint(f" {item.id} Relay offers a rule", "bold"),
                wrapped(offer["text"], 2),
                wrapped(f"It rests on {', '.join(offer['sources'])}. Each use leaves a note.", 2),
                *("", "  1. Accept it", "  2. Decline it"),
            ]
        else:
            rendered = cards.full_card(qualified.card(item.project, item.relay.views.with_precedents(card)))
            if card["kind"] == "review":
                rendered += ["", *(f"  {option['number']}. {option['label']}" for option in card["options"])]
            extras = [ui.notes.get(item.id) and f"Your note: {ui.notes[item.id]}", item.refusal]
            extras.append("Your answer will become a rule." if item.id in ui.rules_wanted else None)
            rendered[1:1] = [paint(wrapped(extra, 2), "dim") for extra in extras if extra]
        bar = ("▌", colour("review" if item.offer else card["kind"]))
        return [Text.assemble(bar, line[1:] if line.plain[:1] in " ▌" else line) for line in fitted(rendered, width)]


def _label(item: HandItem) -> Text:
    kind = item.card["kind"]
    if item.offer:
        return Text.assemble((f"{item.id} Rule", "bold"))
    return Text.assemble((f"{item.id} {KINDS[kind].name}", colour(kind)))
