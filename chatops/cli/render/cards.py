"""Cards as lines. `read` gives the text of a piece of evidence."""

from collections.abc import Callable, Iterator, Sequence
from typing import cast

from chatops import qualified, tables
from chatops.cli.output import count, one_line, paint, safe, wrapped
from chatops.cli.render.decisions import precedent_lines
from chatops.cli.render.lanes import MARKS, quoted, raw_output
from chatops.palette import KINDS
from chatops.phrases import ASSUMED, NOT_CONFIRMED, UNCHANGED, assumption_text, hold_text, request_story
from relay_events.projections.actions import offered, recommended_with
from relay_events.projections.shapes import Card, CommandView, Json, OptionView

Read = Callable[[str], str | None]
OPEN = "It has no options: answer in your own words."


def heading(card: Card) -> str:
    label = f"{card['id']} {KINDS[card['kind']].name}"
    to = " or ".join(card["to"]) or "an admin"
    waiting = card["unblocks"] if card["status"] == "open" else 0
    about = [f"unblocks {count(waiting, 'lane')}" if waiting else card["board"], f"for {to}"]
    return f"{paint(f'▌{label}', card['kind'])}  {paint(' · '.join(filter(None, about)), 'dim')}"


def brief_card(card: Card) -> list[str]:
    """As the hand lists it."""
    choices = [f"lane {i['lane']}: {one_line(i['prompt'], 90)}" for i in card["items"] if i["status"] == "waiting"]
    choices = choices or [_label(card, option) for option in card["options"]] or [paint(OPEN, "dim")]
    holds = [wrapped(hold_text(hold), 2) for hold in card["holds"]]
    return [heading(card), wrapped(card["title"], 2), *holds, *(f"    {choice}" for choice in choices)]


def full_card(card: Card) -> list[str]:
    """All that bears on the answer, but for raw evidence."""
    lines = [heading(card), wrapped(card["title"], 2), wrapped(f"Why it needs you: {card['why']}", 2)]
    lines += [paint(wrapped(hold_text(hold), 2), "bold") for hold in card["holds"] if card["status"] == "open"]
    for block in (_grounds(card), _items(card) if card["items"] else _options(card), _impact(card), _talk(card)):
        if part := list(block):
            lines += ["", *part]
    return lines


def evidence(card: Card, read: Read) -> list[str]:
    """Diffs and the end of each raw output. Of a lane's checks, which passed, too little to push its diff away."""
    lines: list[str] = []

    def add(title: str, diff: str | None, commands: Sequence[CommandView], most: int = 100) -> None:
        if diff or commands:
            lines.extend(["", paint(f"  {one_line(title)}", "bold"), *(quoted(read(diff), 4) if diff else ())])
        for command in commands:
            lines.extend(raw_output(cast(Json, command), read(command["output"]), 4, most))

    for option in card["options"]:
        if fork := option["fork"]:
            add(f"Option {option['number']}: {option['label']} ({fork['branch']})", fork["diff"], fork["commands"])
    if check := card["check"]:
        failed = [run for run in check["commands"] if run["exit_code"] != 0]
        add("The first run that failed" if failed else "The last run", None, failed[:1] or check["commands"][-1:])
    for item in card["items"]:
        if item["since"]:
            add(f"Lane {item['lane']}, since the request for changes", item["since"], ())
        add(f"Lane {item['lane']}", item["diff"], item["commands"], most=10)
    for exchange in card["exchanges"]:
        add(f"For the question: {exchange['text']}", None, exchange["commands"])
    for output in dict.fromkeys(fact["evidence"] for fact in card["facts"] if fact["evidence"]):
        add("The facts command", output, ())
    for exhibit in card["exhibits"]:
        if exhibit["kind"] != "picture":
            lines += ["", paint(f"  {one_line(exhibit['title'])}", "bold"), *quoted(_in_text(exhibit, read), 4)]
    return lines


def how_to_answer(card: Card) -> str | None:
    name = card["id"]
    if card["status"] != "open":
        return None
    if card["holds"]:
        return f"Only whoever holds it can answer. relay hold {name} --lift lets others"
    if card["kind"] == "review":
        return f"relay review {name} --approve --shown {card['shown'][:8]} | --changes TEXT | --ask TEXT"
    if card["confirm_word"]:
        return f"relay answer {name} 1 --confirm {safe(card['confirm_word'])}, or relay answer {name} 2"
    if not card["options"]:
        return f"relay answer {name} --say TEXT"
    offer = f"; relay evidence {name} runs the check" if "run_check" in offered(card) else ""
    return f"relay answer {name} NUMBER, or --say TEXT{offer}"


def how_to_take_all(hand: Sequence[Card]) -> list[str]:
    """`hand` holds the reader's own cards, as the command takes no others."""
    groups = dict.fromkeys(tuple(each["id"] for each in recommended_with(card, hand)) for card in hand)
    hints = (
        f"relay answer {names[0]} --recommended takes your recommendations among {', '.join(names)}"
        for names in groups
        if names
    )
    return [line for hint in hints for line in ("", paint(hint, "dim"))]


def can_accept(saying: Json) -> bool:
    return bool(saying["reading"]) and saying["reading"]["as"] in ("option", "answer", "handover")


def reading_lines(saying: Json, card: Card) -> list[str]:
    reading = saying["reading"]
    if reading is None:
        return [wrapped(f"Not read back: {saying['problem']}" if saying["problem"] else "Being read back…", 4)]
    label = card["options"][reading["option"] - 1]["label"] if reading["as"] == "option" else None
    meaning = {
        "option": f"Read as option {reading['option']}: {label}",
        "answer": f"Read as an answer of its own: {reading['text'] or saying['words']}",
        "handover": f"Read as a handover to {reading['person']}",
        "question": f"The agent replies: {reading['text']}",
        "chat": "Read as talk, not as an answer.",
    }[reading["as"]]
    if card["confirm_word"] and reading["as"] == "answer":
        meaning += f"\n{NOT_CONFIRMED}"
    return [wrapped(meaning, 4), *(wrapped(f"Clashes with a spec: {clash}", 4) for clash in reading["conflicts"])]


def _in_text(exhibit: Json, read: Read) -> str | None:
    if "drawing" in exhibit:
        from chatops.cli.render.drawings import as_text

        return as_text(exhibit["kind"], read(exhibit["drawing"]))
    text = read(exhibit["evidence"])
    return tables.aligned(text, 1000) if text and exhibit["kind"] == "table" else text


def _label(card: Card, option: OptionView) -> str:
    recommended = paint("  recommended", "dim") if option["number"] == card["recommended"] else ""
    fork = option["fork"]
    broken = "  (its fork fails)" if fork and fork["result"] == "failed" else ""
    return f"{option['number']}. {one_line(option['label'], 500)}{broken}{recommended}"


def _grounds(card: Card) -> Iterator[str]:
    for fact in card["facts"]:
        yield wrapped(f"{fact['label']}: {fact['text'] or 'not checked'}", 4, "  ")
    for quote in card["quotes"]:
        yield paint(f"  {one_line(quote['path'])}:{quote['line']}", "dim")
        yield from quoted(quote["text"], 4)
    for claim in card["claims"]:
        yield wrapped(f"{claim['by']}: {claim['text']}", 4, "  ")
    if card["exhibits"]:
        yield wrapped(f"To look at: {', '.join(exhibit['title'] for exhibit in card['exhibits'])}", 4, "  ")
    if check := card["check"]:
        yield wrapped(f"Check, {count(check['runs'], 'run')}: {check['command']}", 4, "  ")
        pending = "Running now." if card["checking"] else "Not run yet. There is no recommendation until it has."
        yield wrapped(pending if card["checking"] or not check["summary"] else check["summary"], 4)
    yield from precedent_lines(card["precedents"])


def _options(card: Card) -> Iterator[str]:
    if card["status"] == "open" and not card["options"]:
        yield f"  {OPEN}"
    for option in card["options"]:
        yield f"  {_label(card, option)}"
        if option["detail"]:
            yield wrapped(option["detail"], 5)
        if fork := option["fork"]:
            yield wrapped(f"{MARKS[fork['result']]} {fork['summary']}", 5)


def _items(card: Card) -> Iterator[str]:
    for item in card["items"]:
        by = f" by {', '.join(item['by'])}" if item["by"] else ""
        yield safe(f"  Lane {item['lane']} ({item['status']}{by}): {one_line(item['prompt'], 100)}")
        yield wrapped(f"{', '.join(item['files'])}. {item['tests'] or ''}", 4)
        yield from (
            wrapped(f"{who}: {said}", 6, "    ") for each in item["requests"] for who, said in request_story(each)
        )
        yield from [wrapped(UNCHANGED, 4)] if item["unchanged"] else ()
        yield from (wrapped(f"{ASSUMED}, {assumption_text(each)}", 6, "    ") for each in item["assumptions"])
    for given in card["pending"]:
        yield wrapped(f"{given['by']}, in the undo window: {given['text']}", 4, "  ")


def _impact(card: Card) -> Iterator[str]:
    impact = card["impact"]
    lanes = [*qualified.lanes(card, impact["lanes"]), *impact.get("elsewhere", ())]
    files = _some(impact["files"])
    parts = {"lanes" if len(lanes) > 1 else "lane": _some(lanes), "files": files, "owners": impact["owners"]}
    if touched := "; ".join(f"{name} {', '.join(values)}" for name, values in parts.items() if values):
        yield wrapped(f"Touches {touched}", 4, "  ")
    if card["unreachable"]:
        yield wrapped(f"Cannot be reached: {', '.join(card['unreachable'])}", 4, "  ")


def _some(names: list[str], most: int = 8) -> list[str]:
    return names[:most] + ([f"{len(names) - most} more"] if len(names) > most else [])


def _talk(card: Card) -> Iterator[str]:
    if handover := card["handover"]:
        yield wrapped(f"{handover['by']} handed this to {handover['to']}. {handover['note'] or ''}", 4, "  ")
    for saying in card["sayings"]:
        yield wrapped(f"{saying['by']} said: {saying['words']}", 4, "  ")
        yield from reading_lines(saying, card)
    for exchange in card["exchanges"]:
        yield wrapped(f"{exchange['by']} asked about lane {exchange['lane']}: {exchange['text']}", 4, "  ")
        yield wrapped(exchange["reply"] or "The agent has not replied yet.", 4)
    if answer := card["answer"]:
        verb = "overturned it with" if answer["overturned"] else "answered"
        window = " (in its undo window)" if card["status"] == "answered" else ""
        yield wrapped(f"{answer['by']} {verb}, via {answer['via']}: {answer['text']}{window}", 4, "  ")
        yield from [wrapped(NOT_CONFIRMED, 4)] if answer["confirms"] is False else ()
        yield from (wrapped(f"Note: {note}", 4) for note in [answer["note"]] if note)
        yield from (wrapped(f"On {comment['where']}: {comment['text']}", 4) for comment in answer["comments"])
    if card["status"] in ("withdrawn", "preparing"):
        yield wrapped(card["reason"] or "Its evidence is being gathered.", 2)
