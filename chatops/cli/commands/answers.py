"""Answering decisions."""

import time
from enum import StrEnum
from typing import Annotated, Any

import typer

from chatops import qualified
from chatops.cli import output, session, spoken
from chatops.cli.arguments import Id, Shown
from chatops.cli.session import As, AsJson
from chatops.phrases import NOT_CONFIRMED
from relay_events.errors import Refused

commands = typer.Typer()
READING_SECONDS = 120
Note = Annotated[str | None, typer.Option(metavar="TEXT", help="A note or a condition, for the agent.")]


class Rating(StrEnum):
    needed = "needed"
    unneeded = "unneeded"


@commands.command(epilog='Examples: `relay answer D1 2`, `relay answer D1 --say "the short one, in French too"`')
def answer(
    name: Id,
    option: Annotated[str | None, typer.Argument(help="The option's number, or its label.")] = None,
    say: Annotated[str | None, typer.Option(metavar="TEXT", help="Your own words. They are read back first.")] = None,
    audio: spoken.Audio = None,
    code: spoken.HeardCode = None,
    yes: Annotated[bool, typer.Option("--yes", help="Accept the read-back.")] = False,
    as_is: Annotated[bool, typer.Option("--as-is", help="Send the words as they are, with no read-back.")] = False,
    recommended: Annotated[
        bool, typer.Option("--recommended", help="Take its recommendation, and those of your cards asked with it.")
    ] = False,
    note: Note = None,
    rule: Annotated[bool, typer.Option("--rule", help="Answer this question the same way from now on.")] = False,
    confirm: Annotated[str | None, typer.Option(metavar="WORD", help="The word that a Confirm asks for.")] = None,
    shown: Shown = None,
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """Answer a decision. The answer reaches its lane after the undo window."""
    from relay_events.application.decisions import commands as decisions

    name = _decision(name)
    if recommended:
        if option is not None or say is not None or audio or code or note or rule:
            raise Refused("usage", "--recommended goes without an option, your own words, --note and --rule.")
        _take_recommendations(name, shown, as_json)
        return
    if say is None and not session.views().card(name)["options"]:
        option, say = None, option
    if [option, say, audio, code].count(None) != 3:
        ways = f"`relay answer {name} 1`, --say TEXT or --audio FILE"
        raise Refused("usage", f"Give either an option or your own words: {ways}.")
    extras: dict[str, Any] = {"note": note, "rule": rule, "confirm": confirm, "shown": shown}
    try:
        if option is not None:
            session.do(decisions.answer, name, _option(name, option), **extras)
        elif say is not None:
            _say(name, session.text_or_stdin(say), extras, yes=yes, as_is=as_is, as_json=as_json)
        else:
            session.do(decisions.answerable, name)  # Before the wait for the words.
            heard = spoken.accepted(audio, code, name, as_json)
            _say(name, heard.words, extras, yes=yes, as_is=as_is, as_json=as_json, code=heard.code)
            spoken.store().forget(heard)
    except Refused as refusal:
        if refusal.code != "needs_word":
            raise
        raise Refused(refusal.code, f"{refusal.message} Give it with --confirm.") from None
    card = session.relay().views.card(name)
    given, undo = card["answer"], f"`relay undo {name}` takes it back until it is released."
    if given and given["confirms"] is False:
        undo = f"{NOT_CONFIRMED} {undo}"
    session.report_card(
        name, as_json, f"{name}: {given['text']}\n{undo}" if given else f"{name} is with {card['to'][0]} now."
    )


def _take_recommendations(name: str, shown: str | None, as_json: bool) -> None:
    from relay_events.application.decisions import commands as decisions

    views = session.views()
    asked = dict.fromkeys(views.card(name)["asked_with"]) | {name: shown}
    taken = [views.card(key) for key in session.do(decisions.take_recommendations, asked)]
    lines = [f"{card['id']}: {card['answer']['text']}" for card in taken if card["answer"]]
    if moot := [key for card in taken for key in card["moot_if_recommended"]]:
        lines.append(f"That makes {', '.join(moot)} moot.")
    if left := [key for key in asked if views.card(key)["status"] == "open" and key not in moot]:
        lines.append(f"Still open: {', '.join(left)}.")
    output.report(
        as_json,
        [session.shown(card) for card in taken],
        "\n".join(
            [*lines, f"`relay undo {qualified.name(output.project, 'ID')}` takes one back until it is released."]
        ),
    )


def _say(
    name: str, text: str, extras: dict[str, Any], *, yes: bool, as_is: bool, as_json: bool, code: str = ""
) -> None:
    """Returns only if the words took effect. They have a `code` if they were spoken."""
    from chatops import logs
    from chatops.cli.render.cards import can_accept, reading_lines
    from relay_events.application.decisions import free_text
    from relay_events.projections.views import Task
    from relay_events.runner.job import Job

    logs.configure()
    by_runner = not (as_is or session.relay().has_clone)
    actor = session.person().speaking() if code else session.person()
    if (saying := session.relay().app.do(actor, free_text.say, name, text, for_runner=by_runner, **extras)) is None:
        return
    seen_before = not saying.unread
    if as_is and saying.unread:
        session.do(free_text.record_reading, name, saying.number, None, "Sent as it is.")
    elif saying.unread and by_runner:
        _await_reading(name, saying.number)
    elif saying.unread:
        session.relay().runner.talk.read_back(Job(Task(f"decision:{name}", "readback", str(saying.number))))
    card = session.views().card(name)
    read = card["sayings"][saying.number - 1]
    if not as_json and not as_is:
        output.say(*(line.strip() for line in reading_lines(read, card)))
    if as_is or (yes and can_accept(read) and (seen_before or not read["reading"]["conflicts"])):
        session.do(free_text.accept, name, saying.number, as_is=as_is, **extras)
        return
    if as_json:
        output.emit({**session.shown(card), "reading": read["reading"]})
    how = "--yes to accept this reading" if can_accept(read) else "--as-is to send your words as they are"
    again = f"`relay answer {qualified.name(output.project, name)} --heard {code}`" if code else "the same command"
    output.warn(f"Nothing has reached the lane. Run {again} with {how}, or say something else.")
    raise typer.Exit(session.WAITING)


def _await_reading(name: str, number: int) -> None:
    """With no clone of the project here, its runner reads the words back."""
    relay, deadline = session.relay(), time.monotonic() + READING_SECONDS
    head = relay.follower.catch_up()
    while (left := deadline - time.monotonic()) > 0 and (card := relay.views.card(name))["status"] == "open":
        if card["sayings"][number - 1]["reading"] or card["sayings"][number - 1]["problem"]:
            return
        head = relay.follower.wait(head, left)


@commands.command(epilog='Examples: `relay overturn D1 2`, `relay overturn D1 --say "four tries, not three"`')
def overturn(
    name: Id,
    option: Annotated[str | None, typer.Argument(help="The new option's number, or its label.")] = None,
    say: Annotated[str | None, typer.Option(metavar="TEXT", help="Your own words. They are sent as they are.")] = None,
    note: Note = None,
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """Change a released answer. An unlanded lane goes back to Build; a landed one gets a follow-up lane."""
    from relay_events.application.decisions import commands as decisions

    name, words = _decision(name), say and session.text_or_stdin(say)
    follow_ups = session.do(decisions.overturn, name, None if option is None else _option(name, option), note, words)
    sentence = f"{name} is overturned." + "".join(f" Lane {number} follows it up." for number in follow_ups)
    output.report(as_json, {**session.shown(session.relay().views.card(name)), "follow_ups": follow_ups}, sentence)


@commands.command("pass", epilog="Examples: `relay pass D1 payments`, `relay pass D1 --back`")
def hand_over(
    name: Id,
    person: Annotated[str | None, typer.Argument(help="A name or a handle from `people`.")] = None,
    back: Annotated[bool, typer.Option("--back", help="Take it back from whoever has it.")] = False,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="A note for them.")] = None,
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """Hand a decision to someone. Only they can answer it then."""
    from relay_events.application.decisions import commands as decisions

    name = _decision(name)
    if back == (person is not None):
        raise Refused("usage", f"Give either a person, as in `relay pass {name} payments`, or --back.")
    if person is None:
        session.do(decisions.take_back, name)
    else:
        session.do(decisions.hand_over, name, person, note)
    session.report_card(name, as_json, f"{name} is with {' or '.join(session.relay().views.card(name)['to'])} now.")


@commands.command(epilog="Example: `relay evidence D3`")
def evidence(name: Id, as_: As = None, as_json: AsJson = False) -> None:
    """Have the runner carry out the check that an Investigate offers. `relay show` gives its command first."""
    from relay_events.application.decisions import commands as decisions

    session.do(decisions.request_check, name := _decision(name))
    card = session.relay().views.card(name)
    check = card["check"]
    assert check is not None
    asked = f"The runner will run `{check['command']}` {output.count(check['runs'], 'time')}."
    session.report_card(
        name,
        as_json,
        f"{asked} `relay show {name}` then has the result." if card["checking"] else str(check["summary"]),
    )


@commands.command(epilog="Example: `relay rate D1 needed`")
def rate(
    name: Id,
    rating: Annotated[Rating, typer.Argument(case_sensitive=False, help="Whether a person had to be asked.")],
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """Say whether a decision needed you. This feeds the precision in `relay metrics`."""
    from relay_events.application.decisions import commands as decisions

    session.do(decisions.rate, name := _decision(name), rating is Rating.needed)
    session.report_card(name, as_json, f"{name} is rated as {rating}.")


def _decision(name: str) -> str:
    session.check_outside_lane()
    if name.startswith("R"):
        raise Refused("usage", f"{name} is a review. Use `relay review {name} --approve`, --changes or --ask.")
    return name


def _option(name: str, words: str) -> int:
    from relay_events.policy.plain_words import plain_reading

    if words.isascii() and words.isdecimal() and len(words) < 10:
        return int(words)
    labels = [option["label"] for option in session.views().card(name)["options"]]
    reading = plain_reading(words, labels, session.relay().settings().directory)
    if reading is None or reading.option is None:
        raise Refused(
            "unknown_option", f"{name} has no option {words!r}. Give a number from 1 to {len(labels)}, or use --say."
        )
    return reading.option
