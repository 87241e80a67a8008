"""The bottom of the screen: the undo tray, a message, what is being typed, and the keys that work now."""

import math
from collections.abc import Iterator
from datetime import datetime

from rich.cells import cell_len
from rich.text import Text

from chatops.cli.output import one_line
from chatops.cli.render.cards import can_accept
from chatops.tui.answering import recommended_with_it
from chatops.tui.input_line import InputLine
from chatops.tui.lines import colour, cut, fitted, key_hints, spread
from chatops.tui.log_view import BESIDE_ANSWERING, HandItem
from chatops.tui.state import Page, ScreenState

Hint = tuple[str, str]
ALWAYS = (("q", "leave"), ("?", "keys"))


def footer(ui: ScreenState, width: int) -> list[Text]:
    tray = ui.tray
    lines = [_answer(ui, item, width, last=item is tray[-1]) for item in tray]
    if ui.message:
        lines += [cut(line, width) for line in fitted([one_line(ui.message, width * 2 - 20)], width)]
    if ui.entry:
        lines += _entry(ui.entry, width)
    return [Text("─" * width, "dim"), *lines, key_hints(_hints(ui), width, 1 if ui.page or ui.entry else 2)]


def seconds_left(ui: ScreenState, item: HandItem) -> int:
    answer = item.card["answer"]
    if not item.card["pending"] or not (answer and answer["release_at"]):
        return 0
    return max(math.ceil((datetime.fromisoformat(answer["release_at"]) - ui.relay.clock()).total_seconds()), 0)


def _answer(ui: ScreenState, item: HandItem, width: int, *, last: bool) -> Text:
    answer, left, target = item.card["answer"], seconds_left(ui, item), ui.rule_target
    assert answer is not None
    hints = [("z", f"undo, {left} s") if last else ("", f"{left} s")] if left else [("✓", "sent")]
    if last and target and target.id == item.id:
        hints.append(("r", "rule"))
    rated = last and "rate" in item.actions
    if rated and answer["needed"] is None:
        hints += [("+", "needed me"), ("-", "did not")]
    elif rated:
        hints.append(("rated:", "needed you" if answer["needed"] else "not needed"))
    keys = key_hints(hints, width - 10)
    unconfirmed = "Not confirmed: " if answer["confirms"] is False else ""
    said = Text.assemble((item.id, colour(item.card["kind"])), " ", (unconfirmed, "bold"), one_line(answer["text"]))
    return spread(cut(said, max(width - keys.cell_len - 2, 8)), keys, width)


def _entry(entry: InputLine, width: int) -> list[Text]:
    label = Text(one_line(entry.label) + ("" if entry.label.endswith("@") else " "), "bold")
    own_line = label.cell_len > width * 2 // 3
    room = max(width - (0 if own_line else label.cell_len) - 1, 2)
    caret = entry.buffer.cursor_position
    before, after = (
        part.replace("\n", "↵").replace("\t", " ") for part in (entry.text[:caret][-room:], entry.text[caret:][:room])
    )
    while cell_len(before) > room:
        before = before[1:]
    typed = Text.assemble(before, ("▏", "bold"), after)
    lines = [*fitted([label.plain], width), typed] if own_line else [Text.assemble(label, typed)]
    if matches := entry.matches:
        at = entry.marked % len(matches)
        names = [Text(one_line(name), "dim") for name in matches]
        names[at] = Text(f"[{names[at].plain}]", "bold")
        lines.append(Text("  ") + Text("  ").join(names[max(at - 2, 0) :]))
    return lines


def _hints(ui: ScreenState) -> list[Hint]:
    if ui.entry:
        return [("Enter", "done"), *([("Tab", "next")] if ui.entry.choices else []), ("Esc", "back")]
    on_card = list(_for_card(ui, ui.item)) if ui.item and (not ui.page or ui.page.about_card) else []
    if ui.page:
        on_lane = [("g", "correct a guess"), ("x", "take back")] if ui.page.name == "lane" else []
        return [
            *on_card[:2],
            *on_lane,
            ("j k Space", "scroll"),
            *([] if on_card else [("o", "open a lane")]),
            ("Esc", "back"),
        ]
    others = [("j k", "next")] if len(ui.view.hand) > 1 else []
    return [*on_card[:3], *others, *on_card[3:], ("o", "lane"), ("w", "notes"), ("l", "all lanes"), *ALWAYS]


def _for_card(ui: ScreenState, item: HandItem) -> Iterator[Hint]:
    card = item.card
    if item.offer:
        yield from (("1", "accept"), ("2", "decline"))
    elif item.refusal:
        yield "e", "evidence"
        yield from ((key, label) for key, (action, label) in BESIDE_ANSWERING.items() if action in item.actions)
    elif ui.page == Page("recommended"):
        yield "A", "take them all"
    elif saying := ui.saying:
        yield from [("Enter", "accept")] if can_accept(saying) else []
        yield from (("/", "say it again"), ("s", "send as it is"), ("Esc", "set aside"))
    else:
        yield from [("y", "run it")] if ui.page == Page("evidence") and "run_check" in item.actions else []
        yield (f"1-{len(card['options'])}", "choose") if card["options"] else ("Enter", "answer")
        yield from [("Enter", f"take {card['recommended']}")] if card["recommended"] else []
        if ui.page is None:
            yield from [("A", "all recommended")] if recommended_with_it(ui, item) else []
            yield from _ways(ui, item)


def _ways(ui: ScreenState, item: HandItem) -> Iterator[Hint]:
    card = item.card
    if any(option["fork"] or option["pictures"] for option in card["options"]):
        yield "c", "compare"
    else:
        yield "e", "the check" if "run_check" in item.actions else "evidence"
    yield from [("h", "lift the hold")] if "lift_hold" in item.actions else []
    if "hand_over" in item.actions:
        yield from (("/", "words"), ("@", "pass"))
        yield from [("r", "rule")] if ui.rule_target == item else []
