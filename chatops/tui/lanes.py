"""The lanes at the top of the screen."""

from collections import Counter
from collections.abc import Collection

from rich.text import Text

from chatops.cli.render.lanes import legs
from chatops.palette import KINDS
from chatops.tui.lines import colour, cut
from chatops.tui.log_view import LogView
from relay_events.projections.shapes import LaneRow

_BY_INTEREST = (
    "blocked",
    "running",
    "waiting",
    "taken",
    "paused",
    "backlog",
    "answered",
    "landed",
    "split",
    "cancelled",
)


def tally(rows: Collection[LaneRow]) -> str:
    counts = Counter(row["state"] for row in rows)
    return " · ".join(f"{counts[state]} {state}" for state in _BY_INTEREST if counts[state])


def lane_pane(view: LogView, touched: Collection[int], width: int, height: int) -> list[Text]:
    """Where not all fit: those that the card under the cursor touches, then those that want watching."""
    rows, rest = view.lanes, list[LaneRow]()
    if len(rows) > height:
        ranked = sorted(rows, key=lambda row: (row["lane"] not in touched, _BY_INTEREST.index(row["state"])))
        rows, rest = sorted(ranked[: max(height - 1, 0)], key=lambda row: row["lane"]), ranked[max(height - 1, 0) :]
    more = [Text(f"      {'and ' if rows else ''}{tally(rest)} (l lists all)", "dim")] if rest and height else []
    return [lane_line(view, row, width, touched=row["lane"] in touched) for row in rows] + more


def lane_line(view: LogView, row: LaneRow, width: int, *, touched: bool = False) -> Text:
    card = view.cards.get(row["decision"] or "")
    if card and card["status"] == "open":
        state = cut(KINDS[card["kind"]].name, 11, colour(card["kind"]), pad=True)
    else:
        word: str = card["status"] if card else row["stage"] if row["state"] == "running" else row["state"]
        word = "reverted" if row["mark"] == "reverted" else word
        if (minutes := view.minutes[row["lane"]]) > 0:
            word = f"{word} {minutes}m"
        state = cut(word, 11, "bold" if row["state"] == "blocked" else "", pad=True)
    head = Text.assemble("›" if touched else " ", f"{row['lane']:>3}  {legs(row)}  ", state, " ")
    room = width - head.cell_len
    news = row["activity"] or row["reason"] or view.latest.get(row["lane"], "")
    prompt = cut(row["prompt"], min(room * 11 // 20, 60), pad=True) if news else cut(row["prompt"], room)
    line = Text.assemble(head, prompt, "  ", cut(news, room - prompt.cell_len - 2, "dim")) if news else head + prompt
    if row["column"] == "done":
        line.stylize("dim")
    return line
