"""A line's story as lines. `#17` is a position on the log."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from chatops.cli.output import count, one_line, paint, safe, wrapped
from chatops.cli.render.lanes import MARKS, raw_output
from chatops.palette import KINDS
from chatops.phrases import ASSUMED, LINKS, assumption_text, judge, requirement_link
from relay_events.aggregates.records import Grounds
from relay_events.projections.shapes import Json

Read = Callable[[str], str | None]

_MOST_SHAPED = 40
_SHORT_PART = 2


def stories_lines(explained: Sequence[Json], read: Read | None = None) -> list[str]:
    """What lines share is told once. `read` gives evidence, to show raw output too."""
    lines: list[str] = []
    told: dict[tuple[str, ...], str] = {}
    for _, group in groupby(explained, lambda line: {k: v for k, v in line.items() if k not in ("line", "text")}):
        shared = list(group)
        first, last = shared[0], shared[-1]
        where = f"{one_line(first['path'], 500)}:{first['line']}" + (f"-{last['line']}" if last is not first else "")
        lines += ["", paint(where, "bold"), *(f"  │ {_code(line['text'])}" for line in shared)]
        other = "Not traced" if first["note"] else "Not written by Relay"
        parts = _parts(first, read) if first["lane"] else {other: _other(first)}
        for title, part in {**parts, "Earlier": _earlier(first)}.items():
            body = tuple(part)
            if len(body) > _SHORT_PART and told.setdefault(body, where) != where:
                body = (paint(f"  As for {told[body]}.", "dim"),)
            lines += ["", paint(title, "bold"), *body] if body else []
    return lines[1:]


def blame_lines(explained: Sequence[Json]) -> list[str]:
    origins = [_origin(line) for line in explained]
    room, digits = max(map(len, origins), default=0), len(str(len(explained)))
    lines = []
    for line, origin in zip(explained, origins, strict=True):
        commit = paint((line["commit"] or "")[:8].ljust(8), "dim")
        who = paint(origin.ljust(room), "bold" if line["lane"] else "dim")
        lines.append(f"{commit} {who}  {line['line']:>{digits}} │ {_code(line['text'])}")
    return [*lines, *_unknown(explained)]


def range_lines(found: Json) -> list[str]:
    """One finding a line, beginning with its place, as CI systems and editors read them."""
    lines = [
        f"{one_line(line['path'], 500)}:{line['line']}: {_origin(line)}, {line['commit'][:8]}: {one_line(line['text'])}"
        for line in found["lines"]
    ]
    lines += [f"{one_line(path, 500)}: binary or too large, and changed by no lane" for path in found["binary"]]
    total = f"{one_line(found['range'])} wrote {count(found['written'], 'line')}"
    return [*lines, *_unknown(found["lines"]), f"{total}, of which {len(found['lines']):,} came from no known lane."]


def _unknown(explained: Sequence[Json]) -> list[str]:
    notes = dict.fromkeys(line["note"] for line in explained if line["origin"] == "unknown")
    return [wrapped(f"Not traced: {note}", 0) for note in notes]


def shaped_lines(shaped: Sequence[Json]) -> list[str]:
    """The lines that a decision shapes, those with the strongest link first. Blank ones say nothing."""
    ordered = sorted(
        (line for line in shaped if line["text"].strip()), key=lambda line: list(LINKS).index(line["link"])
    )
    shown = {f"{one_line(line['path'], 500)}:{line['line']}": line for line in ordered[:_MOST_SHAPED]}
    room = max(map(len, shown), default=0)
    lines = [
        f"    {where.ljust(room)}  {paint(line['link'].ljust(8), 'dim')}  {one_line(line['text'], 80)}"
        for where, line in shown.items()
    ]
    if more := ordered[_MOST_SHAPED:]:
        lines.append(paint(f"    … and {len(more):,} more, which --json lists", "dim"))
    return ["", paint("  Lines that it shapes today", "bold"), *lines] if lines else []


def _parts(line: Json, read: Read | None) -> dict[str, Iterator[str]]:
    return {
        **{f"Lane {whole['lane']}, which was split": _whole(whole) for whole in line["split_from"]},
        f"Lane {line['lane']}": _lane(line),
        "Requirements": _requirements(line),
        "Decisions": (text for answer in line["decisions"] for text in _decision(answer)),
        ASSUMED: (_item(each, assumption_text(each)) for each in line["assumptions"]),
        "Checks": (text for check in line["checks"] for text in _check(check, read)),
        "Landing": _landing(line),
    }


def _prompt(prompt: Json) -> str:
    source = f"A part of lane {prompt['part_of']}" if prompt["part_of"] else f"{prompt['by']} asked on {_day(prompt)}"
    return _item(prompt, f"{source}: {prompt['text']}")


def _whole(whole: Json) -> Iterator[str]:
    yield _prompt(whole["prompt"])
    yield from (_item(each, f"{ASSUMED}, {assumption_text(each)}") for each in whole["assumptions"])
    yield _item(whole["decision"], f"{_who(whole['decision'])} accepted the split, in {whole['decision']['id']}")


def _lane(line: Json) -> Iterator[str]:
    step = line["step"]
    yield _prompt(line["prompt"])
    if reverted := line["reverted"]:
        yield _item(reverted, f"Later reverted, by commit {reverted['commit'][:10]}. {reverted['reason']}")
    if ticket := line["prompt"]["ticket"]:
        yield _more(f"From the ticket {ticket['url']}")
    if step is None:
        yield _more("More than one of its steps may have written it.")
        return
    if by := step.get("by"):
        yield _item(step, f"{', '.join(by)} wrote it by hand, as step {step['number']}")
        return
    agent = ", ".join(f"{part}: {step[part]}" for part in ("agent", "model") if step[part])
    summary = f": {step['summary']}" if step["summary"] else ""
    yield _item(step, f"Step {step['number']} wrote it{f' ({agent})' if agent else ''}{summary}")


def _requirements(line: Json) -> Iterator[str]:
    cited = any(each["declared"] for each in line["requirements"])
    for each in line["requirements"]:
        if link := requirement_link(each):
            yield _item(each, f"{each['number']}. {each['text']}  ({link})")
        elif not cited and each["text"] != line["prompt"]["text"]:
            yield _item(each, f"{each['number']}. {each['text']}")
    if specs := line["specs"]:
        yield _item(specs, f"Reviewed against the specs in {', '.join(specs['paths'])}")


def _decision(answer: Json) -> Iterator[str]:
    label = paint(f"{answer['id']} {KINDS[answer['kind']].name}", answer["kind"])
    yield f"{_position(answer)}{label}  {one_line(answer['question'], 500)}"
    yield _more(f"{_who(answer)} answered on {_day(answer)}: {answer['answer']}")
    note = answer["note"] if answer["note"] != answer["words"] else None
    said = "In their words, spoken" if answer["spoken"] else "In their words"
    for title, text in ((said, answer["words"]), ("Their note", note)):
        if text:
            yield _more(f"{title}: {text}")
    yield from (_more(f"On {comment['where']}: {comment['text']}") for comment in answer["comments"])
    if link := answer.get("link"):
        yield _more(f"Link: {link} ({LINKS[link]})")
    yield from _shown(answer)
    if rule := answer["rule"]:
        if accepted := rule["accepted"]:
            yield _item(accepted, f"{accepted['by']} accepted rule {rule['id']}, which came from these answers:")
        for source in rule["sources"]:
            yield _item(source, f"  {source['id']}, {_who(source)}: {source['answer']}")
    if later := answer["overturned"]:
        yield _item(later, f"{later['by']} overturned it on {_day(later)}, after this was written: {later['answer']}")


def _shown(answer: Json) -> Iterator[str]:
    if not answer["shown"]:
        return
    opened = "opened" if answer["opened_evidence"] else "not opened"
    if (card := answer["card"]) is None:
        yield _more(f"The card that was shown ({answer['shown'][:12]}) is erased or out of reach.")
        return
    yield _more(f"The card as shown ({answer['shown'][:12]}, evidence {opened}):")
    texts = [card["why"], *(f"{fact['label']}: {fact['text'] or 'not checked'}" for fact in card["facts"])]
    texts += [f"{quote['path']}:{quote['line']} says: {quote['text']}" for quote in card["quotes"]]
    texts += [f"{claim['by']}: {claim['text']}" for claim in card["claims"]]
    texts += [f"{exhibit['kind'].title()}: {exhibit['title']}" for exhibit in card["exhibits"]]
    texts += [card["check"]["summary"]] if card["check"] and card["check"]["summary"] else []
    for option in card["options"]:
        marks = {"recommended": card["recommended"], "chosen": answer["option"]}
        said = ", ".join(mark for mark, number in marks.items() if number == option["number"])
        texts.append(f"{option['number']}. {option['label']}{f'  ({said})' if said else ''}")
        texts += [f"   {option['detail']}"] if option["detail"] else []
    yield from (wrapped(text, 13, f"{' ' * 11}│ ") for text in texts)


def _check(check: Json, read: Read | None) -> Iterator[str]:
    about = [check["step"] and f"step {check['step']}", check["model"], *check["codes"]]
    detail = f" ({', '.join(filter(None, about))})" if any(about) else ""
    yield _item(check, f"{MARKS[check['result']]} {judge(check)}{detail}: {check['summary']}")
    for command in check["commands"]:
        if read:
            yield from raw_output(command, read(command["output"]), 11)
        else:
            ran = (
                f"$ {one_line(command['command'], 70)}  (exit {command['exit_code']}, output {command['output'][:12]})"
            )
            yield paint(f"{' ' * 11}{ran}", "dim")


def _landing(line: Json) -> Iterator[str]:
    for key in line["keys"]:
        by_relay = f", by Relay: {Grounds(**key['grounds']).in_words}" if key.get("grounds") else ""
        yield _item(key, f"The {key['key']} key, on step {key['step']}{by_relay}")
    yield from (text for answer in line["confirmations"] for text in _decision(answer))
    for approval in line["approvals"]:
        stood_in = f", standing in for {', '.join(owners)}" if (owners := approval["standing_in_for"]) else ""
        paths = ", ".join(approval["paths"][:5]) + (" and more" if approval["paths"][5:] else "")
        yield _item(approval, f"{_who(approval)} approved {paths} in {approval['id']}{stood_in}")
    landed = line["landed"]
    outside = ", outside the gate" if landed["outside_gate"] else ""
    yield _item(landed, f"Landed as {landed['commit'][:10]} on {_day(landed)}{outside}")
    if line["matched_by"] == "content":
        now = f"commit {line['commit'][:10]}" if line["commit"] else "an uncommitted change"
        yield _more(f"Here it came with {now}, and was matched by its content.")
    for signed in line["signoffs"]:
        release = f"{signed['range']} (up to {signed['new'][:10]})"
        yield _item(signed, f"{_who(signed)} signed off {release} on {_day(signed)}: {signed['meaning']}")


def _other(line: Json) -> Iterator[str]:
    if line["note"]:
        yield wrapped(line["note"], 2)
    source = "Most likely it is from" if line["note"] and line["origin"] == "other" else "Git has it from"
    by = f"{source} {line['author']}, in commit {line['commit'][:10]}." if line["commit"] else None
    yield wrapped(by or "It is not committed yet.", 2)


def _earlier(line: Json) -> Iterator[str]:
    if line["replaced"] is not None:
        yield from ("  It replaced:", f"  │ {_code(line['replaced'])}")
    for lane in line["earlier"]:
        step = f", step {lane['step']}" if lane["step"] else ""
        yield _item(lane, f"Lane {lane['lane']}{step}: {one_line(lane['prompt'])}")
        yield from (_item(each, f"  {each['id']}, {each['by']}: {each['answer']}") for each in lane["decisions"])


def _origin(line: Json) -> str:
    if line["lane"] is None:
        return "not traced" if line["note"] else one_line(line["author"] or "not committed", 24)
    if line["origin"] == "person":
        return f"lane {line['lane']} by hand"
    return " ".join([f"lane {line['lane']}", *(each["id"] for each in line["decisions"] if each["link"] != "lane")])


def _who(item: Json) -> str:
    if item["via"] in ("rule", "switch"):
        return f"{'Rule' if item['via'] == 'rule' else 'The switch'} {item['by']}"
    identity = "verified" if item["verified"] else f"typed by {item['typed_by']}" if item["typed_by"] else "claimed"
    return f"{item['by']} ({item['via']}, {identity})"


def _item(item: Json, text: str) -> str:
    return wrapped(text, 11, _position(item))


def _more(text: str) -> str:
    return wrapped(text, 11)


def _position(item: Json) -> str:
    return paint(f"  #{item['position']:<7} ", "dim")


def _day(item: Json) -> str:
    return safe(f"{item['at'][:10]} at {item['at'][11:16]} UTC")


def _code(text: str) -> str:
    return safe(text).rstrip("\n")
