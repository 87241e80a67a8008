"""Whoever has the role `product` may answer any Decide."""

from tests.support.project import PEOPLE, ask

FILES = {"CODEOWNERS": "/pay/ @acme/payments\n", "pay/decline.txt": "Declined\n"}


def test_product_answers_an_owners_decide_the_owner_is_told_and_the_audit_agrees(project):
    project.create(FILES, people=PEOPLE)
    question = ask("What does a decline say?", "Sorry", "Try again", paths=["pay/decline.txt"])
    project.script("Reword", plan=[question, {}], build=[{"write": {"pay/decline.txt": "$ANSWER"}}])
    project.run("Reword the decline", code=3)
    assert (project.json("hand", "--as", "pm"), project.hand()[0]["to"]) == ([], ["payments"])
    assert project.refused("answer", "D1", 2, "--as", "bystander")["code"] == "not_allowed"
    project.relay("answer", "D1", 2, "--as", "pm")
    told = project.relay("hand", "--as", "payments").out.partition("In your place")[2]
    assert "pm" in told and "Try again" in told

    project.run(code=3)
    assert project.refused("review", "R1", "--approve", "--as", "pm")["code"] == "not_allowed"
    project.relay("review", "R1", "--approve", "--as", "payments")
    project.run()
    assert project.landed("pay/decline.txt") == "Try again"
    assert project.json("audit", "verify")["ok"]
    assert [each["by"] for each in project.json("why", "pay/decline.txt:1")["decisions"]] == ["pm"]
