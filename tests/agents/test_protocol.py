import pytest

from relay_events.agents.protocol import AgentRequest, InvalidReport
from relay_events.agents.validation import validate

PASS = {"verdict": "pass", "summary": "Done."}
TWO = {"contract": {"requirements": ["Adds up.", "Rounds."]}}
CARD = {"decision": {"options": [{"number": 1}, {"number": 2}]}}


def request(stage="build", **fields):
    return AgentRequest(stage=stage, lane={"number": 1, "prompt": "Add a total."}, **fields)


def asking(*labels, **fields):
    question = {"kind": "decide", "title": "Which?", "options": [{"label": label} for label in labels], **fields}
    return {"verdict": "ask", "summary": "Open.", "question": question}


def scored(*met):
    return PASS | {"scorecard": [{"requirement": number, "met": each} for number, each in enumerate(met, 1)]}


def test_nulls_and_unknown_keys_are_ignored():
    report = validate(PASS | {"claims": {"files": None}, "notes": None, "mood": "fine", "links": [], "x": 1}, request())
    assert report == validate('{"verdict": "pass", "summary": "Done."}', request())


def test_keys_and_topics_are_slugs():
    question = validate(asking("Wrap it", "Größer", "C++", "C#", "👍", topic="Text Overflow"), request()).question
    assert [option.key for option in question.options] == ["wrap-it", "grösser", "c-3", "c-4", "option-5"]
    assert question.topic == "text-overflow"
    given = validate(asking(options=[{"label": "A", "key": "../up"}, {"label": "B"}]), request())
    assert given.question.options[0].key == "up"


@pytest.mark.parametrize("verdict", ["revise", "reject"])
def test_a_send_back_always_has_a_finding(verdict):
    assert validate({"verdict": verdict, "summary": "No test."}, request()).findings[0].message == "No test."


def test_an_agents_finding_cannot_pass_for_relays():
    forged = {"message": "Broken.", "code": "FAIL_TESTS", "evidence": "../log"}
    finding = validate(PASS | {"findings": [forged]}, request()).findings[0]
    assert (finding.code, finding.evidence) == (None, None)


def test_a_review_passes_with_a_full_scorecard_or_the_default_contract():
    assert len(validate(scored(True, True), request("review", **TWO)).scorecard) == 2
    assert validate(PASS, request("review", default_contract=True, **TWO)).verdict == "pass"


@pytest.mark.parametrize(
    ("report", "asked", "fault"),
    [
        ("Looks good to me.", request(), "one JSON object"),
        ("[]", request(), "one JSON object"),
        pytest.param("[" * 100_000, request(), "one JSON object", id="endless-nesting"),
        (b'{"summary": "\xff"}', request(), "UTF-8"),
        ('{"verdict": "pass", "summary": "\\ud800"}', request(), "UTF-8"),
        (PASS | {"verdict": "approve"}, request(), "verdict: Input should be"),
        (PASS | {"summary": " "}, request(), "summary"),
        (PASS | {"notes": ["é" * 100_000]}, request(), "must stay under"),
        (PASS | {"verdict": "ask"}, request(), "needs a question"),
        (asking("A", "B") | PASS, request(), "only with the verdict"),
        (asking("A"), request(), "at least two"),
        (asking("Wrap", "wrap"), request(), "label of its own"),
        (asking(options=[{"label": "A", "key": "k"}, {"label": "B", "key": "k"}]), request(), "key of its own"),
        (asking("A", "B", recommended=3), request(), "from 1 to 2"),
        (asking("A", "B", paths=["/etc/hosts"]), request(), "relative"),
        (asking("A", "B", quotes=[{"path": "a/../../b", "line": 1, "text": "x"}]), request(), "relative"),
        (asking(options=[{"label": "A", "image": ".GIT/config"}, {"label": "B"}]), request(), "relative"),
        (PASS | {"claims": {"files": ["a\0"]}}, request(), "relative"),
        (PASS | {"links": [{"path": "a.py", "start": 3, "end": 2}]}, request(), "before its start"),
        (scored(True), request("review", **TWO), "there is none for requirement 2"),
        (scored(True, False), request("review", **TWO), r"fails \[2\]"),
        (scored(False), request("review", default_contract=True, **TWO), r"fails \[1\]"),
        (PASS, request("readback"), "needs a reading"),
        (PASS | {"reading": {"as": "option", "option": 3}}, request("readback", **CARD), "reading.option"),
        (PASS | {"reading": {"as": "option"}}, request("readback", **CARD), "reading.option"),
        (PASS | {"reading": {"as": "answer", "text": " "}}, request("readback"), "reading.text"),
        (PASS | {"reading": {"as": "handover"}}, request("readback"), "reading.person"),
        (PASS | {"reading": {"as": "chat"}}, request("readback", review=True), "reply to an owner"),
    ],
)
def test_an_unsound_report_is_refused_with_the_reason(report, asked, fault):
    with pytest.raises(InvalidReport, match=fault):
        validate(report, asked)
