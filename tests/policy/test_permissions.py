"""What each person may do with a card in each state, and that the commands agree with the buttons."""

from contextlib import closing

import pytest

from relay_events.aggregates.base import RELAY, Actor, Envelope
from relay_events.aggregates.catalogue import AGGREGATES
from relay_events.application import holds, reviews
from relay_events.application.actions import allowed
from relay_events.application.decisions import commands as decisions
from relay_events.application.unit_of_work import Application, Unit
from relay_events.errors import Refused
from relay_events.log.opening import open_journal
from relay_events.policy import permissions
from relay_events.projections.actions import offered
from relay_events.projections.database import Database
from relay_events.projections.follower import Follower
from relay_events.projections.views import Views
from relay_events.secrets.masking import Masker
from tests.support.states import (
    ALONE,
    NOW,
    PEOPLE,
    added,
    answered,
    asked,
    cases,
    event,
    folded,
    in_review,
    person,
    raised,
    review_approved,
    settings,
)

ON_DECISION = {
    "answer": (decisions.answer, 2),
    "run_check": (decisions.request_check,),
    "hand_over": (decisions.hand_over, "bystander"),
    "take_back": (decisions.take_back,),
    "hold": (holds.hold,),
    "lift_hold": (holds.lift,),
    "undo": (decisions.undo,),
    "overturn": (decisions.overturn, 3),
    "make_rule": (decisions.make_rule,),
    "rate": (decisions.rate, True),
}
ON_REVIEW = {
    "answer": (reviews.approve,),
    "request_changes": (reviews.request_changes, "Log it"),
    "ask": (reviews.ask, "Why?"),
    "hold": (holds.hold,),
    "lift_hold": (holds.lift,),
    "undo": (reviews.undo,),
}
OPEN, VERDICTS, AFTER = "answer hand_over make_rule", "answer request_changes ask", "make_rule rate"
RELEASED, HANDED = event("decision.released"), event("decision.passed", "owner", to="deputy")
BY_SWITCH = Actor(kind="rule", name="ask.decide", via="switch")


def each(names, actions):
    return dict.fromkeys(names.split(), actions)


@pytest.fixture
def app_after(tmp_path):
    with closing(open_journal(tmp_path, "local", "p")) as journal:

        def record(events, strict):
            views, live = Views(Database(None)), settings(strict=strict)
            app = Application(
                journal, Masker(), views, Follower(journal, views.database), lambda: live, lambda: NOW, ALONE
            )
            app.do(RELAY, emit, events)
            return app

        def emit(unit, events):
            state = unit.create(AGGREGATES[events[0][0].type.partition(".")[0]], events[0][0])
            for data, actor in events[1:]:
                state = unit.emit(state, [data], by=actor)

        yield record


@cases(
    ("events", "strict", "expected"),
    {
        "being prepared": ([raised()], False, {}),
        "open": (asked(), False, {"owner": f"{OPEN} hold", **each("author admin", OPEN)}),
        "strict spares a Decide": (asked(), True, {"owner": f"{OPEN} hold", **each("author admin", OPEN)}),
        "with a check": (
            asked("investigate", question={"check": {"command": "true"}}),
            False,
            {"owner": f"{OPEN} run_check hold", **each("author admin", f"{OPEN} run_check")},
        ),
        "handed over": (
            [*asked(), HANDED],
            False,
            {"deputy": f"{OPEN} hold take_back", **each("owner author admin", "take_back")},
        ),
        "on hold": (
            [*asked(), event("decision.held", "owner")],
            False,
            each("owner author admin", f"{OPEN} lift_hold"),
        ),
        "answered": ([*asked(), answered()], False, {"author": AFTER, **each("owner admin", f"{AFTER} undo")}),
        "released": ([*asked(), answered(), RELEASED], False, each("owner author admin", f"{AFTER} overturn")),
        "released after a handover": (
            [*asked(), HANDED, answered("deputy"), RELEASED],
            False,
            each("deputy owner author admin", f"{AFTER} overturn"),
        ),
        "in own words": (
            [*asked(), answered(option=None), RELEASED],
            False,
            each("owner author admin", "rate overturn"),
        ),
        "by a switch": ([raised(), answered(BY_SWITCH), RELEASED], False, each("owner author admin", "overturn")),
        "withdrawn": ([*asked(), answered(), event("decision.withdrawn", reason="")], False, {}),
        "Confirm": (
            asked("confirm"),
            False,
            {"owner": "answer hand_over hold", **each("author admin", "answer hand_over")},
        ),
        "Confirm under strict": (
            asked("confirm"),
            True,
            {"owner": "answer hand_over hold", "admin": "answer hand_over", "author": "hand_over"},
        ),
        "review": (in_review("owner", "deputy"), False, each("owner deputy", f"{VERDICTS} hold")),
        "review approved": ([*in_review("owner", "deputy"), review_approved()], False, each("owner admin", "undo")),
        "review of one's own": (in_review("author"), False, {"author": f"{VERDICTS} hold"}),
        "review of one's own under strict": (in_review("author"), True, {"author": "ask hold"}),
        "review that needs a second owner": (
            [*in_review("owner", "deputy", approvals=2), review_approved()],
            False,
            {"owner": "request_changes ask hold undo", "deputy": f"{VERDICTS} hold", "admin": "undo"},
        ),
        "review whose owner is away": (
            [*in_review("owner"), event("review.unreachable", people=["owner"])],
            False,
            {"owner": f"{VERDICTS} hold", "admin": VERDICTS},
        ),
    },
)
def test_who_may_do_what(app_after, events, strict, expected):
    app = app_after(events, strict)
    card = app.views.card(folded(*events).key)
    buttons = {name: allowed(app, person(name), card).actions for name in PEOPLE}
    assert buttons == {name: set(expected.get(name, "").split()) for name in PEOPLE}

    # On an open card a rule is no command of its own: it goes along with the answer.
    commands = offered(card) - {"make_rule"} if card["status"] == "open" else offered(card)
    for name in PEOPLE:
        for action in commands:
            command, *arguments = (ON_REVIEW if card["kind"] == "review" else ON_DECISION)[action]
            code = refusal_code(command, Unit(app, person(name), app.follower.catch_up()), card["id"], *arguments)
            if action in buttons[name]:
                assert code in (None, "on_hold"), (name, action)
            else:
                repeat = (name, action) in (("owner", "hold"), ("owner", "answer")) and code is None
                assert code == "not_allowed" or repeat, (name, action)


def refusal_code(function, *arguments):
    try:
        function(*arguments)
    except Refused as refusal:
        return refusal.code
    return None


@cases(
    ("actor", "own", "logged", "code"),
    {
        "not strict": (person("author", "cli"), False, False, None),
        "an owner": (person("owner"), True, True, None),
        "an owner at a terminal": (person("owner", "cli"), True, False, "not_verified"),
        "the author": (person("author"), True, False, "not_allowed"),
        "the author, who has switched it off locally": (person("author"), False, True, "not_allowed"),
    },
)
def test_strict(actor, own, logged, code):
    project = fold_project(settings(strict=logged))
    assert refusal_code(permissions.check_consent, actor, ["author"], "a review", settings(strict=own), project) == code
    refusal = permissions.refusal("answer", actor, folded(*asked("confirm")), settings(strict=own), project)
    assert bool(refusal) == bool(code)


def fold_project(logged):
    changed, _ = event("settings.changed", digest="", settings=logged.for_the_log())
    return AGGREGATES["project"]().apply(Envelope("project:this", 1, NOW, RELAY, (), changed))


@pytest.mark.parametrize("kind", ["agent", "rule", "relay"])
@pytest.mark.parametrize("events", [asked(), in_review("owner")], ids=["decision", "review"])
def test_an_owners_name_gives_nothing_to_what_is_not_a_person(kind, events):
    actor, project = Actor(kind=kind, name="owner", verified=True), fold_project(settings())
    assert permissions.refusal("answer", actor, folded(*events), settings(), project) == "Only a person can do that."


@cases(
    ("review", "people"),
    {"a requirement": (None, ["author", "owner", "admin"]), "a request for changes": ("R1", ["owner", "admin"])},
)
def test_who_may_take_back_what_an_owner_added(review, people):
    lane = folded(added(), event("lane.told", "owner", text="Log it", review=review))
    check, requirement = permissions.check_may_withdraw, lane.requirement("A1")
    assert [name for name in PEOPLE if not refusal_code(check, person(name), lane, requirement, settings())] == people


@pytest.mark.parametrize("kind", ["decide", "correct", "pick", "investigate", "confirm"])
def test_the_role_product_may_answer_only_a_decide_that_is_not_handed_over(kind):
    live = settings(people={**PEOPLE, "pm": {"roles": ["product"]}})
    open_card, handed = folded(*asked(kind)), folded(*asked(kind), HANDED)
    codes = [refusal_code(permissions.check_may_answer, person("pm"), card, live) for card in (open_card, handed)]
    assert codes == [None if kind == "decide" else "not_allowed", "not_allowed"]
