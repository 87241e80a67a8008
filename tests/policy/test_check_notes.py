"""What a check has for Worth knowing."""

from relay_events.aggregates.records import Check
from relay_events.policy import handoff
from tests.support.states import BUILT, cases, folded


@cases(
    ("failing", "known", "noted"),
    {
        "the first": (["old"], [], ["old"]),
        "the same again": (["old", "older"], ["older", "old"], []),
        "one more": (["old", "older"], ["old"], ["old, older"]),
        "all mended": ([], ["old"], []),
    },
)
def test_the_bases_failures_are_noted_when_they_are_news(failing, known, noted):
    check = Check(stage="test", by="relay", result="passed", summary="", failing_on_base=failing)
    notes = [each.text for each in handoff.notes_on(folded(*BUILT), check, known)]
    assert notes == [f"Failing on the base already, so held against no lane: {names}." for names in noted]
