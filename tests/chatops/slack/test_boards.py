"""An outside agent's questions, from `relay ask` to Slack and back."""

from tests.support import boards


def test_a_board_reaches_its_owner_in_slack_and_the_answers_come_back_together(team):
    project = team.start({"CODEOWNERS": boards.CODEOWNERS}).project
    (project.root / "shot.png").write_bytes(boards.DOT)
    options = [{"label": "Three"}, {"label": "Five", "image": "shot.png"}]
    fees = {"title": "Fees", "table": [["tries", "fee"], [3, "<!channel>"]]}
    board = boards.board(boards.question(options=options, exhibits=[fees]), boards.question("How long between them?"))
    project.relay("ask", "--file", boards.saved(project, board), "--detach", code=None)

    first, second = team.posted("How many tries?"), team.posted("How long between them?")
    assert first.pings == second.pings == {team.payments.id}
    team.payments.click(first, "2. Five")
    team.payments.reply(second, "1")

    result = project.json("wait", "B1", "--timeout", 120)
    assert [(answer["text"], answer["by"]) for answer in result["answers"]] == [
        ("Five", "payments"),
        ("Three", "payments"),
    ]
