from datetime import datetime, timedelta

from relay_events.aggregates.terms import Finding
from relay_events.application import rules
from relay_events.application.decisions import commands as decisions
from relay_events.projections.measures import MEASURES, in_words, measure
from tests.support.backend import backend  # noqa: F401
from tests.support.project import ask


def figures(report, key):
    return report[key]["value"], report[key]["counts"]


def test_an_empty_log_has_no_figures(project):
    report = project.create().json("metrics")
    assert {(report[key]["value"], report[key]["text"]) for key in MEASURES} == {(None, "no data")}
    assert report["series"]["points"] == []
    assert project.relay("metrics").out.count("no data") == len(MEASURES)


def test_answers_ratings_and_rounds_are_counted(backend):  # noqa: F811
    for _ in range(3):
        backend.report(backend.add(), ask("Which?", "Red", "Blue", recommended=1))
    backend.check(backend.built({"a.txt": "broken"}), Finding(code="FAIL_TESTS", message="A test fails."))
    backend.report(4, write={"a.txt": "mended"})
    backend.do("author", decisions.open_evidence, "D1")
    backend.do("author", decisions.answer, "D3", 1)
    backend.do("author", decisions.rate, "D3", True)
    backend.do("author", decisions.undo, "D3")
    for name, option in (("D1", 1), ("D2", 1), ("D3", 2)):
        backend.answer(name, option)
    for name, needed in (("D1", True), ("D2", True), ("D2", False)):
        backend.do("author", decisions.rate, name, needed)
    for lane in (1, 2, 3, 4):
        backend.land(lane)

    report = measure(backend.views, backend.now)
    assert figures(report, "precision") == (0.5, {"needed": 1, "rated": 2, "answered": 3})
    assert figures(report, "trust") == (0.333333, {"with_evidence": 1, "accepted": 2, "recommended": 3})
    assert figures(report, "first_pass") == (0.75, {"first_pass": 3, "landed": 4})
    assert figures(report, "fixed_per_round") == (1, {"fixed": 1, "rounds": 1})
    assert figures(report, "cost") == (None, {"priced": 0, "landed": 4})
    assert (report["escapes"]["value"], report["time_waiting"]["counts"]) == (0, {"answers": 3})
    assert 0 < report["time_waiting"]["value"] < report["time_to_land"]["value"]
    assert sum(point["landed"] for point in report["series"]["points"]) == 4


def test_a_rule_counts_once_it_is_thirty_days_old(backend):  # noqa: F811
    for key, topic in (("D1", "colour"), ("D2", "size")):
        backend.report(lane := backend.add(), ask("Which?", "One", "Other", topic=topic))
        backend.answer(key, 1, rule=True)
        backend.land(lane)
    today = backend.now
    backend.now += timedelta(days=10)
    backend.do("author", rules.delete, "L1")

    early, late = (measure(backend.views, today + timedelta(days=days)) for days in (29, 40))
    assert figures(early, "learning") == (None, {"standing": 0, "old_enough": 0, "rules": 2})
    assert figures(late, "learning") == (0.5, {"standing": 1, "old_enough": 2, "rules": 2})
    assert (early["series"]["by"], late["series"]["by"]) == ("day", "week")
    points = late["series"]["points"]
    assert {datetime.fromisoformat(point["start"]).weekday() for point in points} == {0}
    assert [point["learning"] for point in points if point["learning"] is not None] == [0.5]
    assert points[-1]["escapes"] is None


def test_times_are_given_in_a_fitting_unit():
    assert [in_words(n, "seconds") for n in (0, 90, 600, 9000, 259200)] == [
        "0.0 s",
        "90.0 s",
        "10.0 min",
        "2.5 h",
        "3.0 d",
    ]
