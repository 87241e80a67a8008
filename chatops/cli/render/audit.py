"""An audit's results as lines, and its progress."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from chatops.cli.output import count, one_line, paint, wrapped
from chatops.cli.render.cards import brief_card
from chatops.cli.render.lanes import lane_lines
from relay_events.projections.shapes import Json

if TYPE_CHECKING:
    from relay_events.audit.verification import Progress, Verification

_MOST_SHOWN = 20


@contextmanager
def progress() -> Iterator["Progress"]:
    """On standard error, once the work has taken a while: in place on a terminal, else a line now and then."""
    live = sys.stderr.isatty()
    pause = 0.2 if live else 5
    due = time.monotonic() + pause

    def show(what: str, done: int) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            due = now + pause
            print(f"\r\x1b[K{done:,} {what}…" if live else f"{done:,} {what}…\n", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def findings_lines(found: "Verification") -> list[str]:
    if found.ok and not found.head.seq:
        lines = [paint("The log is empty, so there is nothing to verify.", "bold")]
    elif found.ok:
        erased = f", and {found.erased:,} erased on the record" if found.erased else ""
        unanchored = "no git history to compare with" if found.anchors is None else "none, so git vouches for nothing"
        anchors = f"{found.anchors:,} match the log" if found.anchors else unanchored
        lines = [
            paint("✓ The log is whole.", "bold"),
            f"  Chain     {count(found.head.position, 'event')} in {count(found.head.seq, 'commit')}",
            f"  Head      {found.head.seq}:{found.head.hash}",
            f"  Evidence  {count(found.evidence, 'piece')} unaltered{erased}",
            f"  Policy    {count(found.landings, 'landing')} checked again",
            f"  Anchors   {anchors}",
            *_signed(found),
        ]
    else:
        lines = [paint(f"✗ The log does not verify. The first bad position is {found.problems[0].position}.", "bold")]
        lines += _some([wrapped(each.message, 11, f"  #{each.position:<7} ") for each in found.problems])
    if found.notes:
        lines += ["", paint("Worth knowing", "bold"), *_some([wrapped(note.message, 2) for note in found.notes])]
    if found.outside:
        lines += ["", paint(f"{count(found.outside_count, 'commit')} on the base did not come through Relay", "bold")]
        lines += _some([_outside(commit) for commit in found.outside])
    return lines


def _signed(found: "Verification") -> list[str]:
    said = [
        f"by {each.fingerprint}, "
        + (f"the runner on {each.host}, from position {each.first}" if each.host else "at export")
        for each in found.signers
    ]
    if not any(each.host for each in found.signers):
        said.insert(0, "by no runner: the log is unsigned")
    elif found.unsigned_to:
        said.insert(0, f"unsigned up to position {found.unsigned_to}, where signing began")
    if found.signers and (tail := found.head.position - found.signed_to):
        said.append(f"not yet for the last {count(tail, 'event')}. A runner signs within a second")
    return [wrapped(text, 12, "  Signed    " if not n else " " * 12) for n, text in enumerate(said)]


def state_lines(state: Json) -> list[str]:
    when = f", {state['at'][:19]}Z" if state["at"] else ""
    parts = {
        "Lanes": [line for row in state["lanes"] for line in lane_lines(row)],
        "Hand": [line for card in state["hand"] for line in brief_card(card)],
        "Rules": [wrapped(rule["text"], 16, f"  {rule['id']:<5}{rule['state']:<9}") for rule in state["rules"]],
    }
    lines = [paint(f"At position {state['position']}{when}", "bold")]
    for title, part in parts.items():
        lines += ["", paint(title, "bold"), *(part or ["  None."])]
    return lines


def _outside(commit: Json) -> str:
    named = f"  (names lane {', '.join(map(str, commit['lanes']))})" if commit["lanes"] else ""
    return f"  {commit['commit'][:10]}  {one_line(commit['author'], 40)}: {one_line(commit['subject'], 72)}{named}"


def _some(lines: list[str]) -> list[str]:
    return lines[:_MOST_SHOWN] + ([paint("  … and more, which --json lists", "dim")] if lines[_MOST_SHOWN:] else [])
