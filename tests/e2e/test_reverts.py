"""Backing a landed lane out."""

from tests.support import repos
from tests.support.project import PEOPLE

PEOPLE_WHO_WATCH = {**PEOPLE, "pm": {**PEOPLE["pm"], "watches": ["pay/**"]}}
FEE = {
    "pay/fee.py": "FEE = 2\n",
    "checks/fee.sh": "test -f pay/fee.py\n",
    "db/migrations/2.sql": "CREATE TABLE f (a int);\n",
}


def marks(project):
    return [row["mark"] for row in project.json("lanes")]


def test_a_revert_says_what_stays_lands_through_the_gate_with_no_model_and_tells_people(project):
    project.create({"CODEOWNERS": "/pay/ @acme/payments\n"}, people=PEOPLE_WHO_WATCH)
    project.script("Fee", build=[{"write": FEE}])
    project.run("Fee for cards", code=3)
    assert project.refused("revert", 1, "--reason", "No")["code"] == "not_landed"
    project.relay("review", "R1", "--approve", "--as", "payments")
    project.run()
    project.relay("add", "Show the fee", "--after", 1, "--backlog")
    runs = len(project.requests())

    said = " ".join(project.relay("revert", 1, "--reason", "It charges twice", "--as", "lead").out.split())
    assert said.index("Lane 2 is under way, and came after lane 1") < said.index("Added lane 3")
    assert "Wherever the migration db/migrations/2.sql has run, its effect stays" in said
    assert project.refused("revert", 1, "--reason", "Again")["code"] == "already_reverted"
    project.run(code=3)
    assert marks(project)[0] == "merged"
    project.relay("review", "R2", "--approve", "--as", "payments")
    project.run(code=None)

    assert (marks(project)[::2], len(project.requests()), project.landed("pay/fee.py")) == (
        ["reverted", "merged"],
        runs,
        None,
    )
    message = project.git("log", "-1", "--format=%B")
    assert message.startswith(f'Revert "Fee for cards"\n\nThis reverts commit {project.lane()["commit"]}.')
    assert project.events("lane.reverted")[0]["data"]["tell"] == ["payments", "author", "pm"]
    assert "lead reverted it, in lane 3: It charges twice" in project.relay("hand", "--as", "pm").out
    assert project.lane(2)["after"] == [1]
    why = " ".join(project.relay("why", "pay/fee.py:1", "--rev", project.lane()["commit"]).out.split())
    assert f"Later reverted, by commit {project.lane(3)['commit'][:10]}. lead reverted it, in lane 3" in why
    assert "Revert lane 1: It charges twice.\n" in project.relay("lanes").out
    assert project.json("metrics")["reverts"]["value"] == 1
    project.relay("audit", "verify")


def test_a_revert_that_conflicts_is_built_and_judged(project):
    project.create({"fee.txt": "one\n"})
    for prompt, text in (("Two", "two\n"), ("Three", "three\n")):
        project.script(prompt, build=[{"write": {"fee.txt": text}}])
        project.run(prompt)
    project.script("Revert", build=[{"write": {"fee.txt": "one and a half\n"}}])
    said = project.json("revert", 1, "--reason", "Too much")
    assert said["built_on"][0]["files"] == said["conflicts"] == ["fee.txt"]
    project.run()
    assert [each["stage"] for each in project.requests(lane=3)] == ["build", "test", "review"]
    assert (marks(project), project.landed("fee.txt")) == (["reverted", "merged", "merged"], "one and a half")


def test_a_persons_own_revert_is_noticed_and_so_is_its_end_but_a_message_alone_is_not(project):
    project.create().run("One")
    landed = project.lane()["commit"]
    repos.commit(project.root, {"other.txt": "x\n"}, f"Revert\n\nThis reverts commit {landed}.")
    project.run()
    assert marks(project) == ["merged"]
    project.git("revert", "--no-edit", landed)
    project.run()
    assert marks(project) == ["reverted"]
    assert project.refused("revert", 1, "--reason", "Again")["code"] == "already_reverted"
    project.git("revert", "--no-edit", "HEAD")
    project.run()
    assert marks(project) == ["merged"]
    assert project.json("why", "lane1.txt:1", "--rev", landed)["reverted"] is None
