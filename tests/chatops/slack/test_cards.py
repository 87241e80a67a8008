"""Cards and their buttons."""

import copy

from tests.support.project import ask

DROP = {"write": {"db/migrations/7.sql": "ALTER TABLE orders DROP COLUMN coupon;\n"}}


def test_a_card_pings_its_owner_alone_and_a_click_reaches_the_line_that_lands(team):
    card = team.start().asked("Which colour?", "Red", {"label": "Blue", "detail": "Calmer."}, recommended=2)
    assert (card.notification, card.pings) == ("Decide: Which colour?", {team.pm.id})
    assert "2. Blue\nRecommended. Calmer." in card.visible
    assert "Unblocks lane 1" in card.visible

    team.pm.click(card, "2. Blue")
    team.shows(card, "pm answered in Slack")
    team.until(lambda: team.events("lane.landed"))
    assert team.project.landed("answer.txt") == "Blue"
    [answered] = team.events("decision.answered")
    assert answered["actor"] == {"kind": "person", "name": "pm", "via": "slack", "verified": True, "typed_by": None}
    assert team.slack.posts() == [card]
    team.lead.command("/relay why answer.txt:1")
    team.told(team.lead, "pm answered, via slack: Blue")


def test_an_answer_from_the_terminal_shows_on_the_card_and_can_be_rated_made_a_rule_and_changed(team):
    card = team.start().question(topic="colour")
    team.project.relay("answer", "D1", 1, "--as", "pm")
    team.shows(card, "The agent has it")
    assert "pm answered in the terminal" in card.visible

    team.pm.click(card, "It did not")
    team.shows(card, "This did not need a person")
    team.pm.click(card, "Make this a rule")
    team.shows(card, "It is a rule from now on")
    assert [(rule["state"], rule["label"]) for rule in team.relay.views.rules()] == [("active", "Red")]
    team.dialog(team.pm, card, "Change the answer")
    team.pm.submit({"Answer": "2. Blue"})
    team.shows(card, "pm changed the answer in Slack:\nBlue")


def test_undo_reopens_the_card_and_tells_whoever_came_second(team):
    card = team.start(undo_seconds=600).question()
    seen = copy.copy(card)
    team.pm.click(card, "1. Red")
    team.shows(card, "can still be undone")
    team.author.click(seen, "2. Blue")
    assert "relay" not in team.told(team.author, "pm answered D1 first: Red").visible

    team.pm.click(card, "Undo")
    assert team.posted("was undone").pings == {team.author.id}
    team.until(lambda: "2. Blue" in card.buttons)
    team.dialog(team.author, card, "Add a note")
    team.author.submit({"Answer": "2. Blue", "Note": "Only in the header"})
    team.shows(card, "Blue\nOnly in the header")


def test_only_those_who_may_answer_can_and_only_from_this_workspace(team):
    twin = team.slack.person("twin", email="pm@example.com", outsider=True)
    card = team.start(people={"lead": {"slack": twin.id, "roles": ["admin"]}}).question()
    for person, why in (
        (team.bystander, "It is for pm or author"),
        (team.stranger, "It is for pm"),
        (twin, "workspace"),
    ):
        person.click(card, "1. Red")
        team.told(person, why)
    twin.reply(card, "1")
    assert "only from this workspace" in team.dialog(twin, card, "Evidence").visible
    team.settle()
    assert team.answers() == []


def test_confirm_takes_the_typed_word(team):
    team.start().add("Drop the coupon", build=[DROP])
    card = team.posted("This cannot be undone")
    assert card.notification.startswith("Confirm: This cannot be undone.")
    assert "not checked" in card.visible
    team.author.reply(card, "1")
    modal = team.dialog(team.author, team.told(team.author, "takes a typed word"), "Go ahead")
    team.author.submit({"word": "yes"})
    team.until(lambda: modal.errors or team.author.direct_messages)
    assert team.answers() == []

    team.dialog(team.author, card, "1. Go ahead")
    team.author.submit({"word": team.relay.views.card("D1")["confirm_word"]})
    team.until(lambda: team.events("lane.landed"))
    assert team.project.landed("db/migrations/7.sql")


def test_investigate_recommends_nothing_until_its_check_has_run_and_old_views_of_it_are_stale(team):
    options = {"label": "Flaky", "if_check": "fails"}, {"label": "Sound", "if_check": "passes"}
    claims = [{"by": "test", "text": "It fails now and then."}, {"by": "build", "text": "It never does."}]
    check = {"command": "echo all-good", "runs": 2}
    question = ask("Is it flaky?", *options, kind="investigate", claims=claims, check=check, paths=["locales/a"])
    team.start().add("Look into it", build=[question, {"write": {"a.txt": "a"}}])
    card = team.posted("Is it flaky?")
    assert "Test says: It fails now and then." in card.visible
    assert "Recommended" not in card.visible
    seen = copy.copy(card)
    team.pm.click(card, "Run the check")
    team.shows(card, "2. Sound\nRecommended.")
    assert team.posted("the evidence for D1 is in").thread_ts == card.ts

    team.pm.click(seen, "1. Flaky")
    team.told(team.pm, "D1 has changed since you saw it")
    assert "exit code 0\nall-good" in team.dialog(team.pm, card, "Evidence", "The check").visible
    team.settle()
    team.pm.click(card, "2. Sound")
    assert team.until(lambda: team.events("decision.answered"))[0]["data"]["answer"]["opened_evidence"]


def test_a_correct_quotes_what_it_is_about_and_takes_a_number(team):
    quote = {"path": "docs/pay.md", "line": 1, "text": "Retry three times."}
    card = team.start().question(
        "Is the spec right?", "It is", "Mend it", kind="correct", quotes=[quote], paths=["pay/a"]
    )
    assert card.notification.startswith("Correct: ") and "Retry three times." in card.visible
    team.payments.reply(card, "2")
    assert team.until(team.answers) == [("payments", "Mend it")]


def test_pictures_that_slack_never_takes_are_shared_in_the_thread(team):
    team.slack.faults.files_not_ready = 1000
    card = team.picked()
    team.until(lambda: len(team.slack.thread(card)) == 2)
    assert [each.extra["files"][0]["name"] for each in team.slack.thread(card)] == ["1. Wrap.png", "2. Clip.png"]
    assert card.buttons[:2] == ["1. Wrap", "2. Clip"]
    team.payments.reply(card, "2")
    assert team.until(team.answers) == [("payments", "Clip")]


def test_the_picker_offers_owners_first_and_a_handover_can_be_taken_back(team):
    card = team.start().question(paths=["pay/a.py"])
    assert team.dialog(team.author, card, "Hand over").options[:2] == ["payments (owner)", "author"]
    team.author.submit({"person": "bystander", "note": "You know best"})
    assert team.posted("author handed you D1. Their note: You know best").pings == {team.bystander.id}
    team.until(lambda: card.pings == {team.bystander.id})
    team.author.click(card, "Take back")
    team.until(lambda: card.pings == {team.payments.id})


def test_a_rule_on_offer_is_accepted_in_the_thread(team):
    team.start()
    for _ in range(2):
        card = team.question(topic="colour")
        team.pm.click(card, "1. Red")
    offer = team.posted("Shall this be a rule?")
    assert (offer.thread_ts, offer.pings) == (card.ts, set())
    team.pm.click(offer, "Accept")
    team.shows(offer, "Accepted by pm")


def test_a_withdrawn_card_loses_its_buttons(team):
    card = team.start().question()
    team.project.relay("cancel", 1)
    team.shows(card, "No answer is needed. Lane 1 was cancelled.")
    assert card.buttons == []
