"""What each button and form does. The arguments are those that `parts.press` and `forms` gave it."""

import asyncio
from collections.abc import Callable

from chatops.phrases import correction_text
from chatops.slack.incoming import access, by_hand, commands
from chatops.slack.incoming.request import Handler, Response, SlackRequest, offering, saying
from chatops.slack.views import parts
from chatops.slack.views.lanes import take_back
from relay_events.aggregates.chat.incoming import Incoming
from relay_events.aggregates.decision import GO_AHEAD
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.rule import Rule
from relay_events.aggregates.talk import Talk
from relay_events.application import holds, reviews, rules, talk
from relay_events.application.decisions import commands as decisions
from relay_events.application.decisions import free_text
from relay_events.application.lanes import commands as lanes
from relay_events.application.unit_of_work import Unit
from relay_events.policy import permissions

_STEERING: dict[str, tuple[Callable[[Unit, int], None], str]] = {
    "start": (lanes.start, "is started"),
    "retry": (lanes.retry, "is tried again"),
    "pause": (lanes.pause, "is paused"),
    "cancel": (lanes.cancel, "is cancelled"),
}


async def answer(request: SlackRequest, key: str, option: str, shown: str) -> Response:
    await request.on_card(decisions.answer, key, int(option), shown=shown)
    return Response(receipt=f"That answers {key}.")


async def note(request: SlackRequest, key: str, shown: str) -> None:
    fields = request.received.fields
    await request.on_card(decisions.answer, key, int(fields["option"]), note=fields.get("note"), shown=shown)


async def say(request: SlackRequest, key: str) -> Response:
    await request.on_card(free_text.read_back, key, request.received.fields.get("words", ""))
    return saying(f"The agent is reading that. Accept its reading in the thread of {key}.")


async def recommended(request: SlackRequest, *named: str) -> Response:
    """Each is a card's name and how it was shown. Of a person who has several names, the first that is asked acts."""
    shown = dict(each.partition(":")[::2] for each in named)
    asked = [name for key in shown for name in (await request.card(key))["to"]]
    taken = await request.do(request.member.actor(asked), decisions.take_recommendations, shown)
    return Response(receipt=f"That answers {parts.some(taken, len(taken))}.")


async def confirm(request: SlackRequest, key: str, shown: str, said: str | None = None) -> None:
    word = request.received.fields.get("word")
    if said:
        await request.on_card(free_text.accept, key, int(said), confirm=word, shown=shown)
    else:
        await request.on_card(decisions.answer, key, GO_AHEAD, confirm=word, shown=shown)


async def accept(request: SlackRequest, key: str, said: str, shown: str) -> None:
    await request.on_card(free_text.accept, key, int(said), as_is=request.received.action == "as_is", shown=shown)


async def rate(request: SlackRequest, key: str, needed: str) -> None:
    await request.on_card(decisions.rate, key, needed == "1")


async def overturn(request: SlackRequest, key: str) -> Response | None:
    fields = request.received.fields
    option = int(fields.get("option", 0)) or None
    added = await request.on_card(decisions.overturn, key, option, fields.get("note"), fields.get("words"))
    return saying(f"The old answer had landed, so {parts.lanes(added)} follows it up.") if added else None


async def hand_over(request: SlackRequest, key: str) -> None:
    fields = request.received.fields
    await request.on_card(decisions.hand_over, key, fields.get("person", ""), fields.get("note"))


async def undo(request: SlackRequest, key: str) -> Response:
    if not key.startswith("R"):
        await request.on_card(decisions.undo, key)
    elif changes := (await request.on_card(reviews.undo, key)).changes:
        return saying(f"Your request for changes is undone. It was: {changes}")
    return Response(receipt=f"{key} is open again.")


async def hold(request: SlackRequest, key: str) -> None:
    await request.on_card(holds.hold, key, request.received.fields.get("note"))


async def lift(request: SlackRequest, key: str) -> Response:
    return Response(receipt=f"The hold of {parts.some(await request.on_card(holds.lift, key))} on {key} is lifted.")


async def on_decision(request: SlackRequest, key: str) -> None:
    match request.received.action:
        case "rule":
            await request.on_card(decisions.make_rule, key)
        case "check":
            await request.on_card(decisions.request_check, key)
        case "take_back":
            await request.on_card(decisions.take_back, key)
        case "evidence" if key.startswith("D"):
            await request.on_card(decisions.open_evidence, key)


async def approve(request: SlackRequest, key: str, shown: str, *numbers: str) -> Response:
    """A message can change under the pointer. A modal cannot."""
    delivery = await request.context.delivery(key) if request.received.place else None
    read = delivery.read_since(request.read_by) if delivery else None
    return approval(await request.on_card(reviews.approve, key, [int(number) for number in numbers], shown, read))


def approval(covered: reviews.Covered, reaction: str | None = None) -> Response:
    approved = f"You approved {parts.lanes(covered.lanes)}."
    if covered.unread:
        return saying(
            f"{approved} That leaves out {parts.lanes(covered.unread)}, which you had no time to see.", reaction
        )
    return Response(reaction=reaction, receipt=approved)


async def on_review(request: SlackRequest, key: str) -> Response | None:
    fields = request.received.fields
    text, chosen = fields.get("text", ""), [int(fields["lane"])] if "lane" in fields else []
    if request.received.action == "changes":
        await request.on_card(reviews.request_changes, key, text, chosen)
        return None
    await request.on_card(reviews.ask, key, text, chosen)
    return saying(f"The agent has your question. Its reply will come in the thread of {key}.")


async def on_rule(request: SlackRequest, key: str) -> Response:
    relay, accepted = request.context.relay, request.received.action == "accept_rule"
    rule = await asyncio.to_thread(relay.app.snapshots.get, Rule, key)
    actor = request.member.actor(permissions.accepters(rule, relay.settings()))
    await request.do(actor, rules.accept if accepted else rules.delete, key)
    return Response(receipt=f"{key} is in force." if accepted else f"{key} is deleted, so Relay asks again.")


async def on_lane(request: SlackRequest, number: str) -> Response:
    command, effect = _STEERING[request.received.action]
    await request.do(request.member.actor(), command, int(number))
    return Response(receipt=f"Lane {number} {effect}.")


async def tell(request: SlackRequest, number: str) -> Response:
    added = await request.do(request.member.actor(), lanes.tell, int(number), request.received.fields.get("text", ""))
    return saying(f"Lane {number} has that as the requirement {added}.")


async def correct(request: SlackRequest, number: str, name: str) -> Response:
    text = request.received.fields.get("text", "")
    assumed = await request.do(request.member.actor(), lanes.correct, int(number), name, text)
    return saying(correction_text(int(number), assumed.model_dump()))


async def require(request: SlackRequest, key: str, number: str) -> Response:
    heard, as_is = await _talk(request, key), request.received.action == "require_as_is"
    added = await request.do(
        request.member.actor([heard.by]), talk.accept_as_requirement, key, int(number), as_is=as_is
    )
    return offering(f"Lane {heard.said.lane} has that as a requirement.", take_back(heard.said.lane, added))


async def answer_with(request: SlackRequest, key: str, number: str, shown: str) -> Response:
    heard = await _talk(request, key)
    await request.do(request.member.actor([heard.by]), talk.accept_as_answer, key, int(number), shown)
    decision = heard.read and heard.read.decision
    return offering(f"That answers {decision}.", parts.press("Undo", "undo", decision))


async def withdraw(request: SlackRequest, number: str, name: str) -> Response:
    lane = await asyncio.to_thread(request.context.relay.app.snapshots.get, Lane, int(number))
    actor = request.member.actor([lane.requirement(name).by, lane.author])
    gone = await request.do(actor, lanes.withdraw_requirement, lane.number, name)
    return saying(f"Lane {number} no longer has the requirement: {gone}")


async def _talk(request: SlackRequest, key: str) -> Talk:
    return await asyncio.to_thread(request.context.relay.app.snapshots.get, Talk, key)


async def new_lane(request: SlackRequest, source: str = "") -> Response:
    """`source` is the message that the form was filled from, whose screenshots go along."""
    said = await asyncio.to_thread(request.context.relay.app.snapshots.find, Incoming, source)
    fields, files = request.received.fields, said.received.files if said else ()
    return await commands.add(request, fields.get("prompt", ""), files, fields.get("branch", "").strip())


HANDLERS: dict[str, Handler] = {
    **{each.__name__: each for each in (answer, note, confirm, accept, rate, overturn, hand_over, approve, new_lane)},
    **{each.__name__: each for each in (undo, hold, lift, tell, require, answer_with, withdraw, commands.sign)},
    **{each.__name__: each for each in (say, recommended, correct)},
    **{each.__name__: each for each in (by_hand.take, by_hand.give, by_hand.revert)},
    **{each.__name__: each for each in (access.request_access, access.grant, access.decline)},
    "grant_viewing": access.grant,
    "as_is": accept,
    "require_as_is": require,
    **dict.fromkeys(("rule", "check", "take_back", "evidence"), on_decision),
    **dict.fromkeys(("changes", "question"), on_review),
    **dict.fromkeys(("accept_rule", "delete_rule"), on_rule),
    **dict.fromkeys(_STEERING, on_lane),
}
