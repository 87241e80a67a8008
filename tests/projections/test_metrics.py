from datetime import UTC, datetime, timedelta

from relay_events.aggregates.base import Actor
from relay_events.application import rules
from relay_events.projections.measures import MEASURES, in_words, measure
from tests.support.project import ask


def figures(report, key):
    return report[key]["value"], report[key]["counts"]


def test_an_empty_log_has_no_figures(project):
    report = project.create().json("metrics")
    assert {(report[key]["value"], report[key]["text"]) for key in MEASURES} == {(None, "no data")}
    assert report["series"]["points"] == []
    assert project.relay("metrics").out.count("no data") == len(MEASURES)


def test_answers_ratings_and_rounds_are_counted(project):
    project.create()
    project.script("Ask", build=[ask("Which?", "Red", "Blue", recommended=1), {"shell": "mktemp -p . x.XXXXXX"}])
    project.script("Break", build=[{"write": {"checks/a.sh": "exit 1"}}, {"write": {"checks/a.sh": "true"}}])
    project.run("Ask once", "Ask twice", "Ask thrice", "Break then mend", code=3)
    project.relay("show", "D1")
    project.relay("answer", "D3", 1)
    project.relay("rate", "D3", "needed")
    project.relay("undo", "D3")
    for name, option in (("D1", 1), ("D2", 1), ("D3", 2)):
        project.relay("answer", name, option)
    for name, rating in (("D1", "needed"), ("D2", "needed"), ("D2", "unneeded")):
        project.relay("rate", name, rating)
    project.run()

    report = project.json("metrics")
    assert figures(report, "precision") == (0.5, {"needed": 1, "rated": 2, "answered": 3})
    assert figures(report, "trust") == (0.333333, {"with_evidence": 1, "accepted": 2, "recommended": 3})
    assert figures(report, "first_pass") == (0.75, {"first_pass": 3, "landed": 4})
    assert figures(report, "fixed_per_round") == (1, {"fixed": 1, "rounds": 1})
    assert figures(report, "cost") == (None, {"priced": 0, "landed": 4})
    assert (report["escapes"]["value"], report["time_waiting"]["counts"]) == (0, {"answers": 3})
    assert 0 < report["time_waiting"]["value"] < report["time_to_land"]["value"]
    assert sum(point["landed"] for point in report["series"]["points"]) == 4


def test_a_rule_counts_once_it_is_thirty_days_old(project):
    project.create()
    for topic in ("colour", "size"):
        project.script(topic, build=[ask("Which?", "One", "Other", topic=topic), {"write": {topic: "$ANSWER"}}])
    project.run("colour", "size", code=3)
    project.relay("answer", "D1", 1, "--rule")
    project.relay("answer", "D2", 1, "--rule")
    project.run()
    today = datetime.now(UTC)
    relay = project.open(clock=lambda: today + timedelta(days=10))
    relay.app.do(Actor(kind="person", name="author@example.com", via="cli"), rules.delete, "L1")

    early, late = (measure(relay.views, today + timedelta(days=days)) for days in (29, 40))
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
