from tests.support.project import PEOPLE, ask


def test_lanes_land_side_by_side_and_an_answer_reaches_its_lane(project, nats_url):
    project.create({"CODEOWNERS": "/locales/ @acme/product\n"}, people=PEOPLE, store=nats_url)
    project.commit_settings(owners={"review": "never"})
    project.configure(parallel=4)
    question = ask("How do we word a decline?", "Declined", "Try another card", paths=["locales/en.txt"])
    project.script("Word the decline", build=[question, {"write": {"locales/en.txt": "$ANSWER\n"}}])
    project.script("Break then mend", build=[{"write": {"checks/a.sh": "exit 1"}}, {"write": {"checks/a.sh": "true"}}])

    project.run("Break then mend", "Word the decline", code=3)
    assert project.states() == ["landed", "waiting"]
    assert [check["codes"] for check in project.lane(1)["checks"] if check["codes"]] == [["FAIL_TESTS"]]
    [card] = project.hand()
    assert (card["id"], card["to"], card["lanes"]) == ("D1", ["pm"], [2])

    project.relay("answer", "D1", 2, "--as", "pm")
    project.run()
    assert project.landed("locales/en.txt") == "Try another card"
    assert project.git("rev-list", "--count", "main") == "4"
    assert "Relay-Lane: 2\nRelay-Log: " in project.git("log", "-1", "--format=%B")
    assert project.git("status", "--porcelain") == "M relay.toml".rjust(13)
    assert len(project.git("worktree", "list").splitlines()) == 1
