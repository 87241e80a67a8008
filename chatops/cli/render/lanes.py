"""Lanes as lines."""

from typing import TYPE_CHECKING
from unicodedata import east_asian_width

from chatops.cli.output import count, one_line, paint, safe, width, wrapped
from chatops.phrases import ASSUMED, assumption_text, origin, requirements
from relay_events.projections.shapes import Json, LaneRow, Note

if TYPE_CHECKING:
    from chatops.story import Blockage, Told

STAGES = ("plan", "build", "test", "review", "land")
MARKS = {"passed": "✓", "failed": "✗", "inconclusive": "?"}


def legs(row: LaneRow) -> str:
    """The five stages: done, under way, to come."""
    at = len(STAGES) if row["state"] == "landed" else -1 if row["state"] == "backlog" else STAGES.index(row["stage"])
    here = {"running": "▶", "blocked": "✗", "cancelled": "✗", "answered": "●", "split": "●"}.get(row["state"], "‖")
    return "─".join("●" if n < at else here if n == at else "○" for n in range(len(STAGES)))


def lane_lines(row: LaneRow) -> list[str]:
    state = row["stage"] if row["state"] == "running" else row["state"]
    head = f"{row['lane']:>3}  {legs(row)}  {state:<9}  {row['mark']:<8}  "
    # The rest of a revert's prompt is for its builder.
    prompt = row["prompt"].partition("\n\n")[0] if row["reverts"] else row["prompt"]
    line = head + one_line(prompt, max(width() - len(head), 20))
    while len(line) > len(head) + 20 and len(line) + sum(east_asian_width(c) in "WF" for c in line) > width():
        line = f"{line[:-2]}…"
    lines = [paint(line, "dim" if row["column"] == "done" else "bold") if row["state"] != "running" else line]
    lines += [wrapped(row["reason"], len(head))] if row["reason"] else []
    lines += [paint(wrapped(row["activity"], len(head)), "dim")] if row["activity"] else []
    return [*lines, wrapped(row["answer"], 5)] if row["answer"] else lines


def lane_heading(lane: Json, blocked: "Blockage | None") -> list[str]:
    where = "" if lane["state"] == "landed" else f" at {lane['stage'].title()}"
    lines = [
        paint(f"Lane {lane['lane']}: {lane['state']}{where}", "bold"),
        wrapped(lane["prompt"], 2),
    ]
    facts = [f"by {lane['author']}", lane["branch"], lane["mark"], lane["commit"] and f"commit {lane['commit'][:10]}"]
    facts.append(lane["part_of"] and f"a part of lane {lane['part_of']}")
    facts += [address and one_line(address, 500) for address in (lane["ticket"], lane["pull_request"])]
    facts += [lane["tokens"] and count(lane["tokens"], "token"), lane["usd"] and f"${lane['usd']:.2f}"]
    lines.append(paint("  " + " · ".join(filter(None, facts)), "dim"))
    if blocked:
        lines += why_blocked(blocked)
    elif lane["reason"]:
        lines.append(wrapped(lane["reason"], 2))
    if lane["activity"]:
        lines.append(wrapped(lane["activity"], 4, "  ▸ "))
    if lane["answer"]:
        lines += ["", paint("Answer", "bold"), wrapped(lane["answer"], 2)]
    if listed := requirements(lane):
        lines += ["", paint("Contract", "bold")]
        lines += [
            wrapped(text + (f"  ({origin(added)})" if added else ""), 5, f"{n:>3}. ") for n, text, added in listed
        ]
        lines += [wrapped(f"Out of scope: {text}", 5) for text in (lane["contract"] or {}).get("out_of_scope", ())]
    if assumed := lane["assumptions"]:
        lines += ["", paint(ASSUMED, "bold"), *(wrapped(assumption_text(each), 6, "  ") for each in assumed)]
        for each in [each for each in assumed if not each["correction"]][:1]:
            lines.append(paint(f"  relay correct {lane['lane']} {each['id']} TEXT puts one right", "dim"))
    return lines


def blocked_lane(blocked: "Blockage") -> list[str]:
    """As it lies beside the hand."""
    return [f"{paint(blocked.headline, 'bold')}: {one_line(blocked.row['prompt'], 80)}", *why_blocked(blocked)]


def why_blocked(blocked: "Blockage") -> list[str]:
    lines = [wrapped(blocked.cause, 2), *(wrapped(finding, 4, "  - ") for finding in blocked.findings)]
    if output := blocked.output:
        whole = f"`relay lane {blocked.row['lane']} --evidence` has all of it"
        lines += [paint(f"  {output.title} ({whole}):", "dim"), *quoted("\n".join(output.lines), 2)]
    return [*lines, wrapped(blocked.next_step, 2)]


def told_lines(told: "Told", label: str) -> list[str]:
    """`label` stands in the margin."""
    margin = len(label) + 2
    details = (wrapped(detail, margin + 2, f"{' ' * margin}- ") for detail in told.details)
    return [wrapped(told.sentence, margin, paint(f"{label}  ", "dim")), *details]


def note_line(note: Note) -> str:
    return wrapped(note["text"], 10, paint(f"lane {note['lane']:<4} ", "dim"))


def raw_output(command: Json, text: str | None, indent: int, most: int | None = 100) -> list[str]:
    """The command, its exit code and its own last lines. Never a summary."""
    margin, code = " " * indent, "no exit code" if command["exit_code"] is None else f"exit {command['exit_code']}"
    head = paint(f"{margin}$ {one_line(command['command'], 2000)}  ({code})", "bold")
    return [head, *quoted(text, indent, most)]


def quoted(text: str | None, indent: int, most: int | None = None) -> list[str]:
    margin = " " * indent
    if text is None:
        return [paint(f"{margin}This evidence has been erased, or is not on this machine.", "dim")]
    lines = safe(text).splitlines()
    cut = (
        [paint(f"{margin}… {count(len(lines) - most, 'line')} before these", "dim")]
        if most and len(lines) > most
        else []
    )
    return cut + [f"{margin}│ {line}" for line in lines[-(most or len(lines)) :]]
