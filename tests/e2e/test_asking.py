"""Several questions at once, and questions without options."""

from tests.support.project import PEOPLE, ask
from tests.support.questions import WINDOW, at_once, read_as_answer, three

OWNERS = {"CODEOWNERS": "/pay/ @acme/payments\n"}


def test_each_question_goes_to_its_owner_and_the_stage_runs_once_with_every_whole_answer(project):
    project.create(OWNERS, people=PEOPLE, auto_build=False)
    step = three()
    step["more_questions"].append(ask("Retry?", "Yes", "No", paths=["pay/a.py"], recommended=2)["question"])
    project.script("Refund", plan=[step, {}], readback=read_as_answer("2"))
    assert "--recommended" not in project.run("Refunds", code=3).out + project.relay("hand", "--all").out
    hand = project.relay("hand", "--all", "--as", "pm").out
    assert "D1 --recommended takes your recommendations among D1, D3\n" in hand
    assert [card["to"] for card in project.hand()] == [["pm"], ["pm"], ["pm"], ["payments"]]
    assert project.lane()["reason"] == "Waits for D1, D2, D3, D4."

    assert project.refused("answer", "D1", "--recommended")["code"] == "no_recommendation"
    assert "Still open: D2, D4." in project.relay("answer", "D2", "--recommended", "--as", "pm").out
    assert "Read as an answer of its own: 2" in project.relay("answer", "D2", "2", "--as", "pm", code=3).out
    project.relay("answer", "D2", "--say", "2", "--yes", "--as", "pm")
    project.run(code=3)
    assert (project.lane()["decisions"], len(project.requests("plan"))) == (["D4"], 1)

    project.relay("answer", "D4", 1, "--as", "payments")
    project.run(code=None)
    _, again = project.requests("plan")
    answers = sorted(again["answers"], key=lambda each: each["decision"])
    assert [(each["question"], each["text"], each["detail"]) for each in answers] == [
        ("Which colour?", "Blue", "The header's blue."),
        (WINDOW, "2", None),
        ("Which shape?", "Round", None),
        ("Retry?", "Yes", None),
    ]
    assert "The header's blue." in again["instructions"]


def test_whoever_held_a_moot_card_is_told_and_an_overturn_asks_it_again(project):
    project.create(OWNERS, people=PEOPLE, auto_build=False)
    first, window = ask("Refund at all?", "Yes", {"label": "No", "moots": [2]}), ask(WINDOW, paths=["pay/a.py"])
    project.script("Refund", plan=[at_once(first, window), {}])
    project.run("Refunds", code=3)
    project.relay("hold", "D2", "Legal is checking", "--as", "payments")
    project.relay("answer", "D1", 2, "--as", "pm")
    project.run(code=None)
    assert "D2 was withdrawn. It is moot" in project.relay("hand", "--as", "payments").out
    project.relay("overturn", "D1", 1, "--as", "pm")
    assert [(card["id"], card["title"], card["to"]) for card in project.hand()] == [("D3", WINDOW, ["payments"])]
    assert project.lane()["decisions"] == ["D3"]
