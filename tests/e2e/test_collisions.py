"""Lanes that meet: turns, conflicts without markers, migrations, and a remote that refuses one of them."""

from tests.e2e.test_landing import ALWAYS, ready
from tests.support import repos
from tests.support.github import github  # noqa: F401
from tests.support.pull_requests import ONE_LOOK, on_github

ADD_LINE = "{ echo lane $RELAY_LANE; grep -v -e '^[<=>|]' -e \"lane $RELAY_LANE$\" NEWS; } > next; mv next NEWS"


def codes(project, lane):
    return [code for check in project.lane(lane)["checks"] for code in check["codes"]]


def test_each_lane_resolves_a_shared_conflict_once_and_pays_no_round(project):
    project.create({"NEWS": "first\n"}, limits={"rounds": 0})
    project.script("Note", build=[{"shell": ADD_LINE}])
    project.run(*(f"Note {n}" for n in range(3)))
    assert sorted(project.landed("NEWS").split("\n")) == ["first", "lane 1", "lane 2", "lane 3"]
    assert len(project.requests("build")) <= 5


def test_a_conflict_without_markers_does_not_pass_for_resolved(project):
    project.create({"logo": "old\n"})
    first = {"write": {"logo": "lane\n", "b.txt": "b\n"}, "shell": f"cd {project.root}; rm logo; git commit -qam Drop"}
    project.script("Edit", build=[first, {}, {"write": {"logo": "both\n"}}])
    project.run("Edit the logo", code=1)
    assert (project.landed("b.txt"), codes(project, 1)) == (None, ["CONFLICT", "CONFLICT"])

    project.relay("retry", 1)
    project.run()
    assert project.landed("logo") == "both"
    assert any("builder's version replaces the base's" in note for note in project.notes())


def revision(name, parent):
    return {f"alembic/versions/{name}.py": f"revision = {name!r}\ndown_revision = {parent!r}\n"}


def test_two_lanes_do_not_make_two_heads(project):
    project.create(revision("start", None))
    project.script("One", build=[{"write": revision("one", "start")}, {"write": revision("one", "two")}])
    project.script("Two", build=[{"write": revision("two", "start")}, {"write": revision("two", "one")}])
    project.run("One", "Two")
    assert sum("'start'" in project.landed(f"alembic/versions/{name}.py") for name in ("one", "two")) == 1
    assert codes(project, 1) + codes(project, 2) == ["FAIL_MIGRATION_ORDER"]


def test_a_number_that_a_catch_up_brings_in_costs_no_round(project):
    project.create({"a.txt": "old\n", "db/1_start.sql": "select 1;\n"}, limits={"rounds": 0})
    theirs = f"cd {project.root}; echo person > a.txt; echo 'select 2;' > db/2_theirs.sql; git add .; git commit -qm 2"
    first = {"write": {"a.txt": "lane\n", "db/2_ours.sql": "select 3;\n"}, "shell": theirs}
    renumbered = {"write": {"db/2_ours.sql": None, "db/3_ours.sql": "select 3;\n"}}
    project.script("Add", build=[first, {"write": {"a.txt": "both\n"}}, renumbered])
    project.run("Add a table")
    assert codes(project, 1) == ["CONFLICT", "FAIL_MIGRATION_ORDER"]


def test_of_two_migrations_with_one_number_only_one_is_offered(project, github, monkeypatch):  # noqa: F811
    on_github(project, github, monkeypatch, {"db/001_start.sql": "select 1;\n"}, **ONE_LOOK)
    for name in ("one", "two"):
        project.script(name, build=[{"write": {f"db/002_{name}.sql": f"create table {name} (id int);\n"}}])
    project.run("one", "two", code=3)
    assert len(github.pulls) == 1
    assert sorted(row["waits_for"] for row in project.json("lanes")) == ["lanes", "pull_request"]


def test_names_that_differ_only_in_case_do_not_both_land(project):
    project.create(owners=ALWAYS, limits={"rounds": 0})
    project.script("Upper", build=[{"write": {"Docs/a.md": "a\n"}}])
    project.script("Lower", build=[{"write": {"docs/b.md": "b\n"}}])
    ready(project, "Upper", "Lower")
    project.run(code=1)
    assert (project.states(), set(codes(project, 2))) == (["landed", "blocked"], {"FAIL_NAME_CASE"})


def refuse_big_files(remote):
    check = "git ls-tree -r --name-only $new | grep -q maintenance.bin && echo 'maintenance.bin is too large' && exit 1"
    repos.script(remote / "hooks" / "pre-receive", f"while read old new ref; do {check}; done; exit 0")


def test_a_lane_that_the_remote_refuses_goes_back_and_the_rest_of_its_train_lands(project, tmp_path):
    project.create(owners=ALWAYS, land={"remote": "origin"})
    refuse_big_files(repos.add_remote(project.root, tmp_path / "remote.git"))
    project.script("Big", build=[{"write": {"maintenance.bin": "x"}}])
    ready(project, "Big", "Two")
    project.run(code=3)
    assert project.states() == ["waiting", "landed"]
    assert "maintenance.bin is too large" in project.requests("build", 1)[1]["feedback"][0]["message"]
    assert "too large" in project.lane(1)["reason"]


def test_a_refused_pull_request_goes_back_too(project, github, monkeypatch):  # noqa: F811
    on_github(project, github, monkeypatch, **ONE_LOOK)
    refuse_big_files(github.remote)
    mended = {"write": {"maintenance.bin": None, "small.txt": "x\n"}}
    project.script("Big", build=[{"write": {"maintenance.bin": "x"}}, mended])
    project.run("Big", code=3)
    assert (codes(project, 1), len(github.pulls)) == (["FAIL_PUSH"], 1)


def test_a_finding_that_only_the_gate_makes_can_be_disputed(project):
    project.create({"checks/a.sh": "test ! -e flag"}, checks={"quick": "echo quick"})
    dispute = {"disputes": [{"code": "FAIL_TESTS", "reason": "The flag is wanted now."}]}
    project.script("Flag", build=[{"write": {"flag": "on\n"}}, dispute, {"write": {"checks/a.sh": "test -e flag"}}])
    project.run("Flag it", code=3)
    [card] = project.hand()
    assert "disputes FAIL_TESTS" in card["title"]
    project.relay("answer", card["id"], "The tests are wrong")
    project.run()
    assert project.landed("flag") == "on"
