"""What was decided reaches later plans and cards."""

from tests.support.project import PEOPLE, ask
from tests.support.track import serve  # noqa: F401

HOSTILE = "<script>x</script>\x1b[31m"


def test_an_earlier_answer_informs_plan_and_the_card_but_answers_nothing(project, serve):  # noqa: F811
    project.create(people=PEOPLE, auto_build=False)
    assert project.json("decisions") == []
    window = ask("How long is the refund window?", "30 days", {"label": "14 days", "detail": "The legal least."})
    project.script("Limit", plan=[window, {}])
    project.run("Limit refunds", code=3)
    project.relay("answer", "D1", 1, "--as", "pm")
    project.run()
    assert project.requests("plan")[-1]["precedents"] == []  # It has D1 as an answer.
    project.relay("overturn", "D1", 2, "--note", HOSTILE, "--as", "lead")
    project.relay("cancel", 1)

    project.script("Handle", plan=[ask("Does the refund window cover gift cards?", "Yes", "No")])
    project.script("Add", plan=[ask("Is dark the standard theme?", "Yes", "No")])
    project.run("Handle refunds for gift cards", code=3)
    project.run("Add a dark mode", code=3)
    [related], [unrelated] = project.requests("plan", 2), project.requests("plan", 3)
    assert [(p["decision"], p["answer"], p["detail"], p["by"]) for p in related["precedents"]] == [
        ("D1", "14 days", "The legal least.", "lead")
    ]
    assert "The legal least." in related["instructions"].partition("## Precedents")[2]
    assert unrelated["precedents"] == [] and "## Precedents" not in unrelated["instructions"]
    cited = {card["id"]: [each["id"] for each in card["precedents"]] for card in project.hand()}
    assert cited == {"D2": ["D1"], "D3": []}

    [row] = project.json("decisions", "--search", "refunds")
    assert (row["id"], row["overturned"], row["earlier"][0]["answer"]) == ("D1", True, "30 days")
    listing, shown = project.relay("decisions").out, project.relay("show", "D2").out
    assert "Overturned: 30 days (pm" in listing and "Decided before in D1 (lead" in shown
    assert "\x1b" not in listing + shown

    pm = serve().visitor("pm")
    for path in ("/", "/cards/D2", "/decisions", "/decisions?search=%22refunds"):
        page = pm.get(path).text
        assert "14 days (note: &lt;script&gt;" in page and "<script>" not in page
    assert "precedent-" not in pm.get("/cards/D3").text
    assert "No decision holds those words." in pm.get("/decisions?search=voucher").text
