"""One story in Slack, the terminal and the track; blocked lanes; reported problems."""

import html
import re

from chatops import story
from tests.support.track import serve  # noqa: F401

FAILING = "seq 40; echo 'AssertionError: <b> 119 != 1190'; seq 200; exit 1\n"


def page_text(visitor, path):
    return html.unescape(re.sub(r"</?code>", "`", visitor.get(path).text))


def test_a_blocked_lane_is_told_alike_in_every_face_and_lies_beside_its_authors_hand(team, serve):  # noqa: F811
    team.start(limits={"rounds": 1}).add("Add VAT", build=[{"write": {"checks/vat.sh": FAILING}}])
    notice = team.told(team.author, "lane 1 is blocked at Test")
    assert (team.project.lane()["stage"], "relay retry" in notice.visible) == ("test", False)
    author = serve(team.relay).visitor("author")
    team.author.command("/relay lane 1")
    in_slack = team.told(team.author, "Contract").visible
    faces = [in_slack, team.project.relay("lane", 1, "--diff").out, page_text(author, "/lanes/1")]
    told = [text for each in story.tell(team.relay.views.events(lane=1)) for text in (each.sentence, *each.details)]
    assert "Relay's check failed (FAIL_TESTS)" in told
    assert [text for face in faces for text in told if text not in face] == []
    assert "+seq 40" in faces[0] and "+seq 40" in faces[1]

    hands = [team.project.relay("hand").out, page_text(author, "/")]
    for face in (*faces, *hands):
        assert "blocked at Test" in face and "40\nAssertionError: <b> 119 != 1190" in face.replace("  │ ", "")
        assert "Nothing waits" not in face and "Nothing needs you" not in face
    assert 'aria-label="build sent back"' in hands[1] and 'aria-label="build passed"' not in hands[1]
    assert "<b> 119" not in author.get("/").text
    assert "Lane 1" not in team.project.relay("hand", "--as", "pm").out

    team.author.open_home()
    team.shows(team.until(lambda: team.author.home), "Lane 1 is blocked at Test")
    assert "Nothing waits" not in team.author.home.visible
    modal = team.dialog(team.author, team.author.home, "Open", "199\n200")
    team.dialog(team.author, modal, "Add a requirement")
    team.author.submit({"text": "VAT is 19%"})
    assert team.until(lambda: team.events("lane.told"))[0]["data"]["text"] == "VAT is 19%"


def test_an_agent_that_fails_has_its_transcript_shown(team):
    team.start().add("Fall over", plan=[{"print": "no such model", "exit": 3}])
    assert "transcript:\nno such model" in team.told(team.author, "lane 1 is blocked at Plan").visible
    assert team.project.relay("lane", 1, "--evidence").out.count("│ no such model") == 2


def test_a_reported_problem_leads_the_digest_and_reaches_those_who_approved(team, serve):  # noqa: F811
    team.start(owners={"review": "others"}, slack={"digest_minutes": 0})
    team.add("Raise the fee", build=[{"write": {"pay/fee.txt": "5\n"}, "notes": ["Fees are in cents."]}])
    assert "Nothing here needs you" in team.posted("Fees are in cents").visible
    team.payments.click(team.posted("Review R1"), "Approve")
    team.until(lambda: team.events("lane.landed"))
    team.project.relay("escape", "pay/fee.txt:1", "Charged twice", "--as", "pm")
    sentence = "pm found a problem that lane 1 landed, at pay/fee.txt:1: Charged twice"
    assert "you approved lane 1" in team.told(team.payments, sentence).visible
    assert "you added lane 1" in team.told(team.author, sentence).visible
    digest = team.posted("To look into").visible
    assert "Charged twice" in digest and "Nothing here needs you" not in digest
    assert sentence in team.project.relay("hand", "--as", "payments").out
    assert sentence in serve(team.relay).visitor("payments").get("/").text
    assert team.pm.direct_messages == []
