"""Where the work goes after each judgement, and how loops end."""

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.terms import Contract, Finding, Usage
from relay_events.policy import handoff
from relay_events.settings import Limits
from tests.support.states import BUILT, added, cases, checked, event, folded, key, settings, stepped, to

CAREFUL = {
    "checks": {"test": "true", "heavy": "make soak", "risky": ["pay/**"]},
    "agents": {"default": {"use": "claude"}, "second": {"use": "codex"}},
}
RISKY = event("lane.flagged")


def outline(events):
    """Each event as the key that it turns, the phase that it leads to, its code, or else its type."""
    named = (event.model_dump() | {"type": event.type} for event in events)
    return [f"{e['key']} key" if "key" in e else e.get("to") or e.get("code") or e["type"] for e in named]


@cases(
    ("requirements", "paths", "tables", "onward"),
    {
        "small": ("ab", "abc", {}, ["build"]),
        "three requirements": ("abc", "", {}, ["vet"]),
        "four paths": ("a", "abcd", {}, ["vet"]),
        "a risky path": ("a", ["pay/retry.py"], CAREFUL, ["vet"]),
        "auto_build off": ("a", "", {"auto_build": False}, ["build", "lane.paused"]),
    },
)
def test_after_a_plan(requirements, paths, tables, onward):
    contract = Contract(requirements=tuple(requirements), paths=tuple(paths))
    assert outline(handoff.after_plan(folded(added()), contract, settings(**tables))) == ["lane.planned", *onward]


def test_without_requirements_the_prompt_is_the_contract():
    written, _ = handoff.after_plan(folded(added()), None, settings())
    assert (written.contract.requirements, written.default) == (("Retry",), True)


@cases(
    ("events", "onward"),
    {
        "vet": ([to("vet")], ["build"]),
        "build": ([to("build")], ["check"]),
        "check": ([], ["test"]),
        "test": ([to("test")], ["test key", "review"]),
        "review": ([to("review")], ["review key", "land"]),
        "review, risky all along": ([RISKY, checked("relay", "test"), to("review")], ["review key", "second"]),
        "review, risky since its check": ([checked("relay", "test"), RISKY, to("review")], ["review key", "check"]),
        "a late heavy check": ([key("test"), key("review"), RISKY, checked("relay", "test")], ["second"]),
        "check of a new step": ([key("test"), key("review"), stepped(2)], ["test"]),
        "second": ([RISKY, to("second")], ["second key", "land"]),
    },
)
def test_after_a_pass(events, onward):
    assert outline(handoff.after_pass(folded(*BUILT, *events), settings(**CAREFUL))) == onward


@cases(
    ("phase", "complaints", "options", "rounds"),
    {
        "progress, until the rounds are used": ("check", "abcde", {}, [["build"]] * 4 + [["build", "rounds"]]),
        "the same complaint thrice": ("check", "aaa", {}, [["build"], ["build"], ["plan"]]),
        "the same code thrice": ("check", "abc", {"tree": "same"}, [["build"], ["build"], ["plan"]]),
        "no progress after a second plan": (
            "check",
            "aaaaa",
            {"rounds": 9},
            [["build"], ["build"], ["plan"], ["build"], ["plan", "no_progress"]],
        ),
        "rejected twice": ("review", "ab", {"rejected": True}, [["plan"], ["plan", "rejected"]]),
        "a contract with the same fault thrice": ("vet", "aaa", {}, [["plan"], ["plan"], ["plan", "no_progress"]]),
        "a contract rejected twice": ("vet", "ab", {"rejected": True}, [["plan"], ["plan", "rejected"]]),
    },
)
def test_every_loop_ends(phase, complaints, options, rounds):
    history, seen, limits = [added()], [], Limits(rounds=options.get("rounds", 4))
    for step, complaint in enumerate(complaints, 1):
        history += [stepped(step, options.get("tree")), to(phase)]
        findings = [Finding(message=complaint, line=step)]
        back = handoff.send_back(folded(*history), findings, limits, rejected=options.get("rejected", False))
        history += [(each, RELAY) for each in back]
        seen.append(outline(back))
    assert seen == rounds


SPENT = event("lane.spent", run="run", usage={"tokens": 60, "usd": 2})


@cases(
    ("events", "limits", "left"),
    {
        "no limit": ([SPENT], {}, Usage()),
        "some left": ([SPENT], {"lane_tokens": 100, "lane_usd": 5}, Usage(tokens=40, usd=3)),
        "tokens spent": ([SPENT], {"lane_tokens": 60}, None),
        "money spent": ([SPENT, SPENT], {"lane_usd": 3}, None),
        "a retry starts afresh": ([SPENT, event("lane.retried")], {"lane_tokens": 60}, Usage(tokens=60)),
    },
)
def test_the_budget(events, limits, left):
    assert handoff.budget(folded(added(), *events), Limits(**limits)) == left
