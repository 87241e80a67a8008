"""Secrets stay out of git and the log, and masking changes no meaning."""

from tests.support import repos
from tests.support.machines import Team
from tests.support.project import PEOPLE, ask, until

SECRET = "v8Qw3nZr6LkP1y"
IGNORE = {".gitignore": ".env\n"}
COPY = {"copy": [".env"]}


def with_env(project, text, files=None, **settings):
    project.create(IGNORE | (files or {}), checks=COPY, **settings)
    repos.write(project.root, {".env": text})


def test_a_pasted_secret_is_in_no_commit_and_the_builder_mends_it(project, nats_url):
    team = Team(project, nats_url, IGNORE, checks=COPY)
    repos.write(project.root, {".env": f"MAIL_TOKEN={SECRET}\n"})
    paste = {"write": {"mail.cfg": f"host = a\ntoken = {SECRET}\n", "kept.txt": "work\n"}, "summary": f"Set {SECRET}"}
    project.script("Send", build=[paste, {"write": {"mail.cfg": "host = a\ntoken = $MAIL_TOKEN\n"}}])
    project.run("Send mail")

    [told] = project.requests("build")[1]["feedback"]
    assert (told["code"], told["path"], told["line"]) == ("FAIL_SECRET", "mail.cfg", 2)
    assert "MAIL_TOKEN" in told["message"]
    assert repos.git(team.remote, "show", "main:kept.txt") == "work"
    assert team.events("lane.pushed")
    on_remote = repos.git(team.remote, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()
    assert SECRET not in repos.git(team.remote, "show", *on_remote)
    assert SECRET not in project.git("log", "--all", "-p") + project.relay("log", "--json").out + str(told)


def test_a_secret_that_becomes_known_while_a_lane_waits_does_not_land(project):
    with_env(project, "")
    builds = [{"write": {"mail.cfg": SECRET}}, {"write": {"mail.cfg": "from the environment"}}]
    project.script("Send", build=builds, review=[ask("Which?", "Red", "Blue"), {}])
    project.run("Send mail", code=3)
    repos.write(project.root, {".env": f"MAIL_TOKEN={SECRET}\n"})
    project.relay("answer", "D1", "1")
    project.run()
    assert project.landed("mail.cfg") == "from the environment"
    assert SECRET not in project.git("log", "main", "-p")


def test_no_ref_holds_a_secret_of_unfinished_or_saved_work_and_none_of_that_work_is_lost(project):
    with_env(project, f"MAIL_TOKEN={SECRET}\n")
    project.script("Send", build=[{"write": {"README.md": SECRET, "mail.cfg": SECRET, "z.txt": "z"}, "hang": True}])
    project.relay("add", "Send mail")
    with project.serving():
        [last] = until(lambda: [path for path in project.home.glob("*/worktrees/lane-1/z.txt") if path.read_text()])
    repos.write(last.parent, {"mine.cfg": SECRET})
    assert SECRET not in project.git("log", "--all", "-p")
    project.script("Send", build=[{"shell": "for f in README.md mail.cfg; do n=$(wc -c < $f); echo $n > $f; done"}])
    project.run()
    assert [project.landed(name) for name in ("README.md", "mail.cfg", "z.txt")] == ["14", "14", "z"]
    assert [path.name for path in project.home.glob("*/saved/*/*/*")] == ["mine.cfg"]
    assert SECRET not in project.git("log", "--all", "-p")


def test_a_running_process_knows_a_new_secret_at_once(project):
    with_env(project, "")
    masker = project.open().masker
    assert masker.mask(f"{SECRET} {SECRET[::-1]}") == f"{SECRET} {SECRET[::-1]}"
    repos.write(project.root, {".env": f"MAIL_TOKEN={SECRET}\n"})
    project.configure(agents={"default": project.agent() | {"env": {"OTHER_TOKEN": SECRET[::-1]}}})
    assert masker.mask(f"{SECRET} {SECRET[::-1]}") == "[masked] [masked]"


def test_a_masked_prompt_is_noted_and_its_mask_never_lands_as_the_value(project):
    with_env(project, f"MAIL_TOKEN={SECRET}\n")
    project.script("Log in", build=[{"write": {"a.cfg": "token = [masked]"}}, {"write": {"a.cfg": "token = $T"}}])
    project.run(f"Log in with {SECRET}")
    assert project.landed("a.cfg") == "token = $T"
    assert any("held a secret" in note for note in project.notes())
    assert SECRET not in project.relay("log", "--json").out + project.git("log", "--all", "--decorate")


def test_passwords_that_are_the_projects_words_change_nothing(project):
    env = "DB_PASSWORD=payments\nMQ_PASSWORD=order_line_items\nTENANT_KEY=t9x4k2m7q1\nFTP_PASSWORD=shipping\n"
    files = {"CODEOWNERS": "/t9x4k2m7q1/ @acme/payments\n", "t9x4k2m7q1/a.sql": "select 1 from order_line_items\n"}
    with_env(project, env, files, people=PEOPLE)
    prompt = "Count order_line_items for payments in t9x4k2m7q1/b.sql"
    write = {"write": {"t9x4k2m7q1/b.sql": "select $ANSWER from order_line_items"}}
    project.script(prompt, build=[ask("Which column?", "shipping", "tax"), write])
    project.run(prompt, code=3)
    project.relay("answer", "D1", "1", "--as", "author")
    project.run(code=3)
    project.relay("review", "R1", "--approve", "--as", "payments")
    project.run()
    assert project.landed("t9x4k2m7q1/b.sql") == "select shipping from order_line_items"
    assert [each for each in (*project.events(), *project.requests()) if "[masked]" in str(each)] == []


def test_a_password_that_is_a_word_stays_out_of_what_an_agent_prints(project):
    with_env(project, "DB_PASSWORD=marmalade\n")
    project.script("Look", build=[{"write": {"a.txt": "a"}, "shell": "cat .env; cut -d= -f2 .env"}])
    project.run("Look around")
    assert "marmalade" not in project.relay("log", "--json").out + project.git("log", "--all")


def test_a_person_hears_that_their_answer_was_masked(project):
    project.create()
    project.script("Add", build=[ask("Which account?", "Ours", "Theirs"), {}])
    project.run("Add a flag", code=3)
    project.relay("answer", "D1", 1, "--note", "Use ghp_" + "Ab1" * 12)
    assert "answer held a secret" in str(project.events("lane.noted"))


def test_a_builders_edit_to_a_copied_file_is_saved_and_named(project):
    project.create({".gitignore": "*.env\n"})
    for name in ("a.env", "b.env"):
        (project.root / name).write_text("OLD=1\n")
    project.configure(checks={**project.settings["checks"], "copy": ["*.env"]})
    project.script("Add", build=[{"shell": "echo NEW=1 | tee -a a.env > c.env; touch b.env; echo x > x.txt"}])
    project.run("Add a flag")
    assert "changed a.env" in (notes := str(project.events("lane.noted")))
    assert "b.env" not in notes
    saved = {path.name: path.read_text() for path in project.home.glob("*/saved/**/*.env")}
    assert saved == {"a.env": "OLD=1\nNEW=1\n", "c.env": "NEW=1\n"}
    assert (project.root / "a.env").read_text() == "OLD=1\n"
