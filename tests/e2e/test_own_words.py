import pytest

from tests.support.project import PEOPLE, ask


def reads(as_, **more):
    return {"reading": {"as": as_, **more}}


READINGS = {
    "das zweite, aber dunkel": reads("option", option=2, text="Blue, but dark"),
    "make it green": reads("answer", text="Green"),
    "red, and hide it": reads("option", option=1, conflicts=["specs/ui.md says that the button is always shown"]),
    "ask the payments people": reads("handover", person="payments"),
    "which is cheaper?": reads("question", text="They cost the same."),
    "1 or 2?": reads("chat"),
}


@pytest.fixture
def asked(project):
    project.create(
        {"specs/ui.md": "The button is always shown.\n"}, people=PEOPLE, specs=["specs/**"], auto_build=False
    )
    project.script("Add", plan=[ask("Which?", "Red", "Blue"), {}], readback=READINGS)
    project.run("Add a button", code=3)
    return project


def test_no_model_reads_a_plain_reply_or_the_words_of_someone_who_may_not_answer(asked):
    assert asked.refused("answer", "D1", "--say", "make it green", "--as", "bystander")["code"] == "not_allowed"
    asked.relay("answer", "D1", "--say", " Option 2. ")
    assert asked.json("show", "D1")["answer"]["option"] == 2
    assert asked.requests("readback") == []


def test_nothing_reaches_the_lane_until_the_reading_is_accepted(asked):
    words = "das zweite, aber dunkel"
    assert "Read as option 2: Blue" in asked.relay("answer", "D1", "--say", words, code=3).out
    asked.run(code=3)
    asked.relay("answer", "D1", "--say", words, "--yes")
    asked.run()

    [request] = asked.requests("readback")
    assert (request["said"], request["decision"]["id"], request["specs"][0]["path"]) == (words, "D1", "specs/ui.md")
    [answer] = asked.requests("plan")[1]["answers"]
    assert (answer["option"], answer["note"]) == (2, words)


def test_an_answer_of_ones_own_reaches_the_lane_in_ones_own_words(asked):
    asked.relay("answer", "D1", "--say", "make it green", "--yes")
    asked.run()
    [answer] = asked.requests("plan")[1]["answers"]
    assert (answer["option"], answer["text"]) == (None, "make it green")


def test_a_clash_with_a_spec_must_be_seen_before_it_is_accepted(asked):
    assert "always shown" in asked.relay("answer", "D1", "--say", "red, and hide it", "--yes", code=3).out
    asked.relay("answer", "D1", "--say", "red, and hide it", "--yes")
    assert asked.hand() == []


def test_a_question_gets_its_reply_talk_is_no_answer_and_a_handover_hands_over(asked):
    assert "They cost the same." in asked.relay("answer", "D1", "--say", "which is cheaper?", "--yes", code=3).out
    assert asked.json("answer", "D1", "--say", "1 or 2?", "--yes", code=3)["reading"]["as"] == "chat"
    asked.relay("answer", "D1", "--say", "ask the payments people", "--yes")
    assert asked.hand()[0]["to"] == ["payments"]


def test_when_the_agent_fails_the_words_are_kept_and_can_be_sent_as_they_are(asked):
    assert "--as-is" in asked.relay("answer", "D1", "--say", "not 2", "--yes", code=3).err
    assert asked.hand()[0]["sayings"][0]["words"] == "not 2"
    asked.relay("answer", "D1", "--say", "not 2", "--as-is")
    assert asked.json("show", "D1")["answer"]["text"] == "not 2"
    assert len(asked.requests("readback")) == 1
