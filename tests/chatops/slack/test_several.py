"""Several questions in one message, open questions, assumptions and answered lanes."""

from tests.support.project import ask
from tests.support.questions import WINDOW, read_as_answer, three

PM = {"paths": ["locales/en.txt"]}


def test_a_person_gets_one_message_takes_all_recommendations_and_answers_the_rest_in_words(team):
    step = three(**PM)
    step["more_questions"].append(ask("Retry?", "Yes", "No", paths=["pay/a.py"])["question"])
    team.start(auto_build=False).add("Refunds", plan=[step, {}], readback=read_as_answer("30"))
    message, other = team.posted("has 3 questions"), team.posted("Retry?")
    assert (message.pings, other.pings) == ({team.pm.id}, {team.payments.id})
    assert WINDOW in message.visible and "The header's blue." in message.visible

    team.author.click(message, "Take all recommendations")
    team.told(team.author, "No question with a recommendation waits for author")
    team.pm.click(message, "Take all recommendations")
    team.shows(message, "pm answered: Round")
    assert team.answers() == [("pm", "Blue"), ("pm", "Round")]
    assert len(team.slack.posts()) == 2

    team.pm.reply(message, "30")
    team.told(team.pm, "name its question, as in “D2 30”")
    team.pm.reply(message, "d2: 30")
    team.pm.click(team.posted("on D2, the agent reads that as"), "Yes, that is it")
    team.shows(message, "pm answered: 30")
    team.payments.click(other, "1. Yes")
    team.until(lambda: team.events("lane.planned"))
    assert [len(request["answers"]) for request in team.project.requests("plan")] == [0, 4]


def test_deleting_a_reply_under_several_undoes_that_answer_alone(team):
    team.start(undo_seconds=600).add("Refunds", plan=[three(**PM)])
    message = team.posted("has 3 questions")
    team.pm.reply(message, "D1 1")
    reply = team.pm.reply(message, "D3 2")
    team.shows(message, "pm answered: Square")
    team.pm.delete(reply)
    team.told(team.pm, "D3 is open again")
    assert [team.relay.views.card(key)["status"] for key in ("D1", "D3")] == ["answered", "open"]


def test_an_open_question_is_answered_in_a_dialog_and_changed_in_words(team):
    team.start(auto_build=False).add("Refunds", plan=[ask(WINDOW, **PM), {}], readback=read_as_answer("1"))
    card = team.posted(WINDOW)
    team.dialog(team.pm, card, "Answer…")
    team.pm.submit({"Your answer": "1"})
    read_back = team.posted("an answer of your own")
    assert team.answers() == []
    team.pm.click(read_back, "Yes, that is it")
    team.shows(card, "The agent has it")
    team.dialog(team.pm, card, "Change the answer")
    team.pm.submit({"The new answer": "A fortnight"})
    team.shows(card, "A fortnight")


def test_an_owner_sees_an_assumption_on_the_review_and_corrects_it_there(team):
    built = {"write": {"pay/refund.py": "DAYS = 30\n"}, "assumptions": ["Refunds last <!here> 30 days."]}
    team.start(owners={"review": "others"}).add("Refunds", build=[built])
    review = team.posted("Assumed without asking, G1: Refunds last <!here> 30 days.")
    assert review.pings == {team.payments.id}
    team.dialog(team.payments, review, "Correct G1", "30 days")
    team.payments.submit({"What is right instead?": "14 days"})
    [corrected] = team.until(lambda: team.events("lane.assumption_corrected"))
    assert (corrected["actor"]["name"], corrected["data"]["requirement"]) == ("payments", "A1")


def test_the_author_is_sent_the_answer_to_their_question(team):
    team.start().add("Why is it slow?", plan=[{"answer": "Each check starts a shell."}])
    assert "Why is it slow?" in team.told(team.author, "Each check starts a shell.").visible
