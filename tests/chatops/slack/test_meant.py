"""Nothing is recorded unless the person had it before them, had time to read it, and chose it."""

import copy

from tests.support import repos
from tests.support.backlog import WORD
from tests.support.project import ask

REVIEWED = {"review": "others"}


def approved(team):
    return [entry["data"]["lanes"] for entry in team.events("review.approved")]


def test_an_approval_leaves_out_a_lane_that_has_just_joined_and_can_be_undone(team):
    card = team.start(undo_seconds=600, slack={"read_seconds": 600}).review("fees")
    team.review("tax")
    team.payments.reply(card, "1")
    team.told(team.payments, "You approved lane 1. That leaves out lane 2")
    team.shows(card, "can still be undone")
    team.payments.click(card, "Approve")
    team.told(team.payments, "Lane 2 joined R1 or changed after you looked")
    team.payments.click(card, "Undo")
    team.shows(card, "Approve all")
    team.payments.reply(card, "LGTM!")
    offer = team.told(team.payments, "Nothing is approved until you accept")
    assert approved(team) == [[1]]
    team.payments.click(offer, "Approve lane 1")
    team.until(lambda: approved(team) == [[1], [1]])
    assert team.events("lane.approved") == []


def test_talk_in_a_lanes_thread_changes_nothing_until_its_author_accepts(team):
    aside = f"{team.lead.mention} can you help? Also VAT must be 19%"
    readings = {
        "@lead can you help? Also VAT must be 19%": {"reading": {"as": "answer", "text": "VAT must be 19%"}},
        "why two files?": {"reading": {"as": "question", "text": "One is the test."}},
    }
    team.start().project.script("Add VAT", plan=[ask("Which rate?", "Low", "High")], readback=readings)
    team.pm.command("/relay add Add VAT")
    head, _ = team.posted("Requirements and story"), team.posted("Which rate?")
    replies = {
        "any update?": "Waits for D1",
        "2": "Is that for D1?",
        "undo": "You have nothing to undo",
        "please cancel this": "Did you mean",
        f"{team.slack.bot.mention} status": "Contract",
    }
    for words, reply in replies.items():
        before = len(team.pm.ephemerals)
        team.pm.reply(head, words)
        assert reply in team.until(lambda before=before: team.pm.ephemerals[before:])[0].visible
    team.pm.reply(head, "why two files?")
    team.posted("One is the test.")
    team.pm.reply(head, aside)
    offer = team.posted("reads that as a requirement")
    team.lead.click(offer, "Add this requirement")
    team.told(team.lead, "Only the person who said those words")
    assert team.events("lane.told", "decision.answered", "lane.cancelled") == []

    team.pm.click(offer, "Add this requirement")
    team.posted("pm added a requirement: VAT must be 19%")
    modal = team.dialog(team.pm, head, "Requirements and story", "VAT must be 19% (A1, added by pm)")
    team.pm.click(modal, "Take back A1")
    team.shows(modal, "pm took back the requirement A1")
    assert team.project.lane()["added"] == []


def test_the_next_review_shows_the_request_the_reply_and_what_changed(team):
    again = {"write": {"pay/round.txt": "down\n"}, "summary": "It rounds down now."}
    team.start(owners=REVIEWED).add("Change fees", build=[{"write": {"pay/fees.txt": "fees\n"}}, again])
    team.dialog(team.payments, team.posted("Review R1"), "Ask for changes")
    team.payments.submit({"text": "Round down"})
    shown = team.posted("Review R2").visible
    for words in ("payments asked in R1: Round down", "replied: It rounds down now.", "finds it met", "+down"):
        assert words in shown
    assert "+fees" not in shown
    assert team.project.requests("review")[-1]["contract"]["requirements"] == ["Change fees", "Round down"]


def test_an_owner_hears_when_their_request_is_declined_until_the_lane_blocks(team):
    scores = [{"requirement": 1, "met": True, "evidence": "seen"}, {"requirement": 2, "met": False, "evidence": "no"}]
    unmet = {"verdict": "revise", "findings": [{"message": "It does not round down."}], "scorecard": scores}
    build = [{"write": {"pay/fees.txt": "fees\n"}}, {"summary": "I will not: the spec rounds up."}]
    team.start(owners=REVIEWED, limits={"rounds": 1}).add("Change fees", build=build, review=[{}, unmet])
    team.posted("Review R1")
    team.project.relay("review", "R1", "--changes", "Round down", "--as", "payments")
    notice = team.told(team.payments, "lane 1 is blocked at Review")
    assert "It does not round down" in notice.visible
    assert "Lane 1 is blocked at Review" in team.project.relay("hand", "--as", "payments").out
    assert "the spec rounds up" in team.dialog(team.payments, notice, "Requirements and story", "Story").visible
    assert team.project.refused("tell", 1, "--back", "A1")["code"] == "not_allowed"


def test_a_confirms_word_in_its_thread_leads_to_the_dialog(team):
    card = team.start().confirm()
    team.author.reply(card, f"`{WORD.upper()}`.")
    offer = team.told(team.author, "Nothing is confirmed yet")
    assert team.events("decision.said", "decision.answered") == []
    team.dialog(team.author, offer, "Go ahead")
    team.author.submit({"word": WORD})
    assert team.until(team.answers) == [("author", "Go ahead")]


def test_a_sign_off_shows_the_remotes_range_and_signs_only_that(team, tmp_path):
    project, remote, clone = team.create(land={"remote": "origin"}).project, tmp_path / "remote.git", tmp_path / "clone"
    project.git("clone", "--bare", ".", str(remote))
    project.git("remote", "add", "origin", str(remote))
    project.git("fetch", "origin")
    project.git("clone", "-c", "user.name=Lead", "-c", "user.email=lead@example.com", str(remote), str(clone))

    def push(subject):
        repos.commit(clone, {"news.txt": subject}, subject)
        repos.git(clone, "push", "origin", "main")
        return repos.git(clone, "rev-parse", "HEAD")

    shown = push("Pushed from elsewhere")
    team.start().lead.command("/relay signoff HEAD~1..HEAD Fit to ship")
    offer = team.told(team.lead, "Nothing is signed yet")
    assert f"{shown[:10]} Pushed from elsewhere" in offer.visible
    assert team.events("signoff.signed") == []
    push("Pushed after the look")
    team.lead.click(offer, "Sign off")
    assert team.until(lambda: team.events("signoff.signed"))[0]["data"]["new"] == shown


def test_a_hold_stops_others_and_the_owner_is_told_and_may_overturn_in_their_own_words(team):
    card = team.start().question()
    team.pm.reply(card, "Let me check with legal")
    team.dialog(team.pm, team.told(team.pm, "Shall D1 wait for you?"), "Put it on hold")
    team.pm.submit()
    team.shows(card, "pm has put this on hold: Let me check with legal")
    team.author.click(card, "1. Red")
    team.told(team.author, "pm has put D1 on hold")
    team.author.click(card, "Lift the hold")
    team.told(team.pm, "author lifted the hold of pm")
    team.author.click(card, "1. Red")
    team.told(team.pm, "author answered D1, via slack: Red")

    team.shows(card, "The agent has it")
    team.dialog(team.pm, card, "Change the answer")
    team.pm.submit({"option": "My own words", "words": "Green, says legal"})
    answer = team.until(lambda: team.events("decision.overturned"))[0]["data"]["answer"]
    assert (answer["option"], answer["text"]) == (None, "Green, says legal")
    team.told(team.author, "pm overturned D1")


def test_a_corrected_reading_is_refused_and_second_thoughts_are_not_met_with_silence(team):
    readings = {words: {"reading": {"as": "answer", "text": words}} for words in ("4 tries", "2 tries")}
    card = team.start(undo_seconds=600).question(readback=readings)
    team.pm.reply(card, "4 tries")
    first = copy.copy(team.posted("4 tries"))
    team.pm.reply(card, "2 tries")
    team.posted("2 tries")
    team.pm.click(first, "Yes, that is it")
    team.told(team.pm, "You have said more on D1 since")
    assert team.answers() == []

    team.pm.reply(card, "1")
    team.shows(card, "pm answered")
    team.pm.reply(card, "no sorry, 2")
    assert team.told(team.pm, "stands, unless you undo it: Red").buttons == ["Undo"]
    team.pm.dm("undo")
    team.told(team.pm, "D1 is open again")


def test_an_afterthought_to_a_released_answer_can_become_the_answer(team):
    card = team.start().question()
    team.pm.reply(card, "1")
    team.shows(card, "The agent has it")
    team.pm.reply(card, "no sorry, green")
    modal = team.dialog(team.pm, team.told(team.pm, "nothing was sent to the agent"), "Change the answer")
    assert "no sorry, green" in str(modal.blocks)
