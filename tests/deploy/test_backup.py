from tests.support import repos
from tests.support.machines import Team
from tests.support.nats import NatsServer
from tests.support.project import ask


def test_a_backup_and_the_remote_are_enough_to_go_on_with_a_new_store_and_a_new_machine(project, nats_url, tmp_path):
    team, backup = Team(project, nats_url), tmp_path / "backup"
    question = {**ask("Which colour?", "Red", "Blue"), "write": {"before.txt": "kept\n"}}
    project.script("Paint", build=[question, {"write": {"after.txt": "$ANSWER"}}])
    project.run("Paint it", code=3)
    project.relay("audit", "export", backup)

    with NatsServer(tmp_path / "nats") as nats:
        team.machine("new", store=nats.url)
        team.relay("new", "audit", "import", backup)
        team.relay("new", "answer", "D1", 2, "--as", "author@example.com")
        team.relay("new", "run")
        team.relay("new", "audit", "verify")
    assert repos.git(team.remote, "show", "main:before.txt", "main:after.txt") == "kept\nBlue"
