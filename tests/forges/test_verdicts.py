"""What a forge's checks and reviews mean for a lane, and when Relay itself may merge."""

from relay_events.policy import forge_verdicts
from relay_events.policy.forge_verdicts import ForgeSnapshot
from relay_events.policy.pull_request_text import body, with_warning
from tests.support.offers import EARLIER, FOREIGN, HEAD, OPEN, ci, pull, review
from tests.support.states import PEOPLE, approved, cases, event, folded, offered, settings

MERGING = {"via": "pull-request", "remote": "origin", "auto_merge": True}
WISH = review("owner", "CHANGES_REQUESTED")
WITHDRAWN = event("lane.offer_withdrawn", reason="The base has moved.")


def blocker(seen, *events, **tables):
    lane = folded(*OPEN, *events)
    return forge_verdicts.merge_blocker(lane, lane.pull_request, seen, settings(**{"land": MERGING} | tables))


@cases(
    ("fields", "more", "why"),
    {
        "no checks": ({}, {}, None),
        "all passed": ({}, {"checks": [ci("passed")]}, None),
        "failed": ({}, {"checks": [ci("passed"), ci("failed")]}, "a check failed"),
        "running": ({}, {"checks": [ci("running")]}, "its checks are running"),
        "an optional one running": ({}, {"checks": [ci("running", optional=True)]}, "its checks are running"),
        "cancelled": ({}, {"checks": [ci("inconclusive")]}, "a check ended without a result, so run that again"),
        "an optional one failed": (
            {},
            {"checks": [ci("failed", "coverage", optional=True)]},
            "coverage is optional but red, so merge it yourself or set land.ignore_checks",
        ),
        "changes asked for": (
            {},
            {"reviews": [review("author"), WISH]},
            "owner asked for changes, and has to look again",
        ),
        "a comment is unread": ({}, {"unread": True}, "the agent is reading a comment"),
        "a draft": ({"draft": True}, {}, "it is marked as a draft"),
        "another base": ({"base": {"ref": "next"}}, {}, "it now aims at next, and the lane was gated for main"),
        "protected": ({"mergeable_state": "blocked"}, {}, "the branch's protection asks for a review or a check"),
        "not yet worked out": ({"mergeable": None}, {}, "the forge does not yet say that it can be merged"),
    },
)
def test_what_keeps_relay_from_merging(fields, more, why):
    assert blocker(ForgeSnapshot(pull(**fields), **more)) == why


def test_without_auto_merge_a_person_merges():
    assert blocker(ForgeSnapshot(pull()), land=MERGING | {"auto_merge": False}) == "a person has to merge it"


@cases(
    ("reviews", "merges"),
    {
        "none": ([], False),
        "of this commit": ([review("owner", on=FOREIGN)], True),
        "of other edits": ([review("owner")], False),
    },
)
def test_a_change_to_ci_is_merged_only_with_a_standing_approval(reviews, merges):
    edits = {".github/workflows/ci.yml": "edit"}
    since_dismissed = approved("owner", edits)
    why = blocker(ForgeSnapshot(pull(), reviews), offered(edits, FOREIGN), since_dismissed)
    assert why == (None if merges else "it changes Relay's settings, CODEOWNERS or CI, so a person has to approve it")


@cases(
    ("given", "merges"),
    {
        "another person": (review("owner"), True),
        "the author": (review("author"), False),
        "the author, listed since under another name": (review("late"), False),
        "a login that is nobody's, and may be the author's": (review("stranger"), False),
        "a login that only looks like a person's name": (review("deputy"), False),
        "another person, of earlier edits": (review("owner", on=EARLIER), False),
        "another person, of a commit that Relay never offered": (review("owner", on=FOREIGN), False),
    },
)
def test_under_strict_relay_merges_only_with_a_second_persons_approval(given, merges):
    people = PEOPLE | {"late": {"handles": ["@late", "late@example.com"]}}
    first = event("lane.added", lane=1, prompt="Retry", author="late@example.com", branch="relay/1")
    lane = folded(first if given.login == "late" else OPEN[0], *OPEN[1:])
    strict = settings(land=MERGING, strict=True, people=people)
    why = forge_verdicts.merge_blocker(lane, lane.pull_request, ForgeSnapshot(pull(), [given]), strict)
    assert why == (None if merges else "under strict, a person in [people] other than its author has to approve it")


def verdict(*checks):
    return forge_verdicts.verdict(folded(*OPEN).pull_request.offer, checks, {})


@cases(
    ("checks", "result"),
    {
        "none": ([], None),
        "all passed": ([ci("passed"), ci("passed", "lint")], "passed"),
        "one still runs": ([ci("passed"), ci("running")], None),
        "one failure is enough": ([ci("failed"), ci("running")], "failed"),
        "one was cancelled": ([ci("passed"), ci("inconclusive")], "inconclusive"),
        "an optional one failed": ([ci("passed"), ci("failed", optional=True)], "passed"),
    },
)
def test_checks_are_summed_up_as_one(checks, result):
    found = verdict(*checks)
    assert (found and found.result) == result


def test_the_builder_hears_what_failed_and_where_a_title_comes_from():
    found = verdict(ci("failed", summary="2 failed"), ci("failed", "PR title"))
    assert [finding.message for finding in found.findings] == [
        "The pull request's check PR title failed.\nThe pull request's title comes from your commit's subject.",
        "The pull request's check tests failed: 2 failed",
    ]


@cases(
    ("state", "more", "now"),
    {
        "the forge does not ask for it": ("clean", {}, False),
        "behind": ("behind", {"checks": [ci("passed")]}, True),
        "CI may finish first": ("behind", {"checks": [ci("running")]}, False),
        "but not once it is approved": ("behind", {"checks": [ci("running")], "reviews": [review("owner")]}, True),
    },
)
def test_when_a_lane_catches_up_with_the_base(state, more, now):
    assert forge_verdicts.needs_update(ForgeSnapshot(pull(mergeable_state=state), **more)) == now


HEEDED = event("lane.pull_request_changes_requested", review=1, text="Round it")
OLD_WISH, OLD_APPROVAL = review("owner", "CHANGES_REQUESTED", EARLIER), review("owner", "DISMISSED", EARLIER)
COUNTED = event("lane.approved", approval={"review": "#7", "by": "owner", "edits": {"pay.py": "earlier"}})
ASKED = event("lane.pull_request_reviews_requested", commit=HEAD, logins=["owner"])


@cases(
    ("events", "standing", "dismissed", "again"),
    {
        "a wish that was met": ([HEEDED], [OLD_WISH], [], True),
        "a wish that the builder has not had": ([], [OLD_WISH], [], False),
        "a wish on this very head": ([HEEDED], [WISH], [], False),
        "an approval that a push dismissed": ([COUNTED], [], [OLD_APPROVAL], True),
        "a dismissed review that never counted": ([], [], [OLD_APPROVAL], False),
        "asked already": ([COUNTED, ASKED], [], [OLD_APPROVAL], False),
    },
)
def test_who_is_asked_to_look_again(events, standing, dismissed, again):
    lane, seen = folded(*OPEN, *events), ForgeSnapshot(pull(), standing)
    assert len(forge_verdicts.to_ask_again(lane, lane.pull_request, seen, dismissed, settings().directory)) == again


@cases(
    ("events", "doing"),
    {
        "at work": ([], "Relay is working on lane 1 again."),
        "blocked": (
            [event("lane.blocked", code="rounds", reason="Private output")],
            "Lane 1 is blocked, and `relay lane 1` says why.",
        ),
        "taken": ([event("lane.taken", "owner", branch="relay/1")], "Lane 1 is being finished by owner."),
    },
)
def test_a_head_that_is_out_of_date_is_warned_of_once_above_what_people_wrote(events, doing):
    lane = folded(*OPEN, WITHDRAWN, *events)
    warned = with_warning(with_warning("A note of mine\r\n", folded(*OPEN, WITHDRAWN)), lane)
    warning = f"> **Not ready to merge.** {doing} Merging this commit counts as outside the gate."
    assert warned == f"{warning}\n\nA note of mine"
    assert with_warning(warned, folded(*OPEN)) == "A note of mine"


def test_the_description_tells_an_approval_of_the_same_edits_from_one_of_others():
    written = body(folded(*OPEN, approved("owner"), approved("deputy", {"pay.py": "earlier"})), HEAD)
    assert "- owner approved these same edits on an earlier head\n- deputy approved an earlier head" in written
