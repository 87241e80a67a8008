"""A line's story in brief, as an editor shows it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from chatops.cli.output import one_line
from chatops.phrases import ASSUMED, assumption_text, requirement_link
from relay_events.projections.shapes import Json

_LONGEST = 300
_MOST_OF_A_KIND = 4


class Paragraph(NamedTuple):
    """`text` may be anybody's words. With a `link`, the title leads there."""

    title: str
    text: str
    link: str | None = None


def story(line: Json, track: str) -> Iterator[Paragraph]:
    if line["lane"]:
        yield from _of_a_lane(line, track)
    elif line["note"]:
        yield Paragraph("Not traced", line["note"])
    elif line["commit"]:
        yield Paragraph("Not written by Relay", f"Git has it from {line['author']}, in commit {line['commit'][:10]}.")
    else:
        yield Paragraph("Not written by Relay", "It is not committed yet.")
    for earlier in line["earlier"][:1]:
        yield Paragraph(f"Earlier, lane {earlier['lane']}", earlier["prompt"], f"{track}/lanes/{earlier['lane']}")


def _of_a_lane(line: Json, track: str) -> Iterator[Paragraph]:
    prompt, step = line["prompt"], line["step"] or {}
    yield Paragraph(f"Lane {line['lane']}", f"{prompt['by']} asked: {prompt['text']}", f"{track}/lanes/{line['lane']}")
    if step.get("by"):
        yield Paragraph("By hand", ", ".join(step["by"]))
    elif step:
        yield Paragraph(f"Step {step['number']}", ": ".join(filter(None, (step["model"], step["summary"]))))
    linked = [(each, link) for each in line["requirements"] if (link := requirement_link(each))]
    answers = {each["id"]: each for each in (*line["decisions"], *filter(None, line["confirmations"]))}.values()
    kinds = (
        [Paragraph(f"Requirement {each['number']}", f"{one_line(each['text'])} ({link})") for each, link in linked],
        [_answer(each, track) for each in answers],
        [Paragraph(ASSUMED, assumption_text(each)) for each in line["assumptions"]],
    )
    for paragraphs in kinds:
        yield from paragraphs[:_MOST_OF_A_KIND]
        if more := paragraphs[_MOST_OF_A_KIND:]:
            yield Paragraph(f"And {len(more)} more", "which `relay why` tells")
    approvers = ", ".join(dict.fromkeys(each["by"] for each in line["approvals"]))
    landed = line["landed"]
    how = ", outside the gate" * landed["outside_gate"] + (f", approved by {approvers}" if approvers else "")
    yield Paragraph("Landed", f"on {landed['at'][:10]} as {landed['commit'][:10]}{how}")
    if reverted := line["reverted"]:
        yield Paragraph("Later reverted", reverted["reason"])


def _answer(answer: Json, track: str) -> Paragraph:
    later = f" (overturned since: {one_line(answer['overturned']['answer'], 60)})" if answer["overturned"] else ""
    who = f"Rule {answer['by']}" if answer["rule"] else answer["by"]
    text = f"{one_line(answer['question'], 100)} {who} answered: {one_line(answer['answer'], 80)}{later}"
    return Paragraph(answer["id"], text, f"{track}/cards/{answer['id']}")


def as_markdown(paragraphs: Sequence[Paragraph]) -> str:
    """The first link is spelt out too, since an editor in a terminal shows only a link's title."""
    texts = [
        f"**{f'[{title}](<{link}>)' if link else title}** {_escaped(one_line(text, _LONGEST))}"
        for title, text, link in paragraphs
    ]
    return "\n\n".join([*texts, *[f"<{each.link}>" for each in paragraphs if each.link][:1]])


def as_plain_text(paragraphs: Iterable[Paragraph]) -> str:
    return "\n".join(
        f"{title}: {one_line(text, _LONGEST)}{f' ({link})' if link else ''}" for title, text, link in paragraphs
    )


def _escaped(text: str) -> str:
    """Text stays text: no link, picture, HTML or emphasis. An underscore within a word means nothing."""
    return re.sub(r"[\\`*\[\]<>&~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", r"\\\g<0>", text)
