"""One server for several projects."""

import json
import re
import shutil

from chatops.web import address
from tests.support import repos
from tests.support.nats import NatsServer
from tests.support.organisation import organisation  # noqa: F401
from tests.support.project import PEOPLE, ask, until
from tests.support.track import Client

ASK = [ask("Which colour?", "Red", "Blue"), {"write": {"colour.txt": "$ANSWER"}}]


def test_one_sign_in_opens_the_projects_that_list_the_person_and_a_form_acts_on_its_own(organisation):  # noqa: F811
    api = organisation.add("api", people=PEOPLE)
    web = organisation.add("web", people={"author": PEOPLE["author"], "designer": PEOPLE["pm"]})
    hr = organisation.add("hr", people={"author": PEOPLE["author"], "pm": {"handles": ["another@example.com"]}})
    for project in (api, web):
        project.script("Paint", plan=ASK)
        project.relay("add", "Paint it")
    organisation.serve(api.root, web.root, hr.root)
    until(lambda: api.hand() and web.hand())
    assert organisation.link(web, "designer").startswith(f"{organisation.address}/p/web/signin/")

    pm = organisation.visitor(api, "pm")
    assert pm.get("/").headers["Location"] == "p/api/"
    assert re.findall(r'href="\.\./\.\./p/(\w+)/"', pm.get("/p/api/board").text) == ["api", "web"]
    for path in ("/p/hr/", "/p/hr/events", "/p/hr/metrics", "/p/hr/code", "/p/none/"):
        assert (pm.get(path).code, Client(organisation.address).get(path).code) == ("unknown_project", "signed_out")
    assert set(re.findall(r'project="(\w+)"', pm.get("/metrics").text)) == {"api", "web"}

    old_link = pm.get("/cards/D1", Accept="text/html")
    assert re.findall(r'<li><a href="([^"]*)"', old_link.text) == ["../p/api/cards/D1", "../p/web/cards/D1"]
    answer = {"option": 2, "shown": web.hand()[0]["shown"]}
    assert pm.post("/cards/D1/answer", **answer).code == "unclear_project"
    from_another = {"Origin": pm.address, "Relay-Project": "web"}
    assert pm.send("POST", "/p/api/cards/D1/answer", json.dumps(answer), from_another).code == "wrong_project"
    assert pm.post("/p/web/cards/D1/answer", **answer).status == 200
    assert [event["actor"]["name"] for event in web.events("decision.answered")] == ["designer"]
    assert api.events("decision.answered") == []

    # Whoever can list people in one project cannot make themselves someone of another.
    api.commit_settings(people={"pm": {"handles": ["pm@example.com", "another@example.com"]}})
    assert pm.get("/p/hr/").status == 404
    assert pm.post("/p/web/signout").status == 200
    assert pm.get("/p/api/").status == 401
    organisation.says("web: lane 1: ")
    organisation.stop()
    web.configure(web={"url": "https://relay.example.com"})
    assert address.likely(web.open()) == "https://relay.example.com/p/web", "as a hover on another machine links"


def test_a_free_slot_goes_to_the_project_that_runs_fewest(organisation):  # noqa: F811
    busy, quiet = organisation.add("busy"), organisation.add("quiet")
    for number in range(4):
        busy.script(f"Job {number}", plan=[{"await": f"go{number}", **ASK[0]}])
        busy.relay("add", f"Job {number}")
    quiet.script("Paint", plan=[{"await": "go", **ASK[0]}])
    organisation.serve(organisation.folder, "--parallel", 2)
    until(lambda: len(busy.requests()) == 2)
    quiet.relay("add", "Paint it")
    until(lambda: 'relay_tasks_due{project="quiet"} 1' in organisation.metrics())
    assert quiet.events("run.started") == []

    busy.release("go0")
    until(quiet.requests)
    assert len(busy.events("run.started")) == 2
    quiet.release("go")
    until(lambda: len(busy.requests()) == 3)
    organisation.stop()


def test_one_projects_fault_stops_no_other_is_told_and_passes_when_mended(organisation, tmp_path):  # noqa: F811
    sound, typo = organisation.add("sound", people=PEOPLE), organisation.add("typo")
    (typo.root / "relay.toml").write_text("parallel = [")
    repos.git(tmp_path, "clone", "-q", "--bare", sound.root, remote := tmp_path / "remote.git")
    cut = organisation.add("cut", people=PEOPLE, land={"remote": str(remote), "poll_seconds": 0.2})
    cut.git("push", "-qf", remote, "main")
    with NatsServer(tmp_path / "nats") as nats:
        away = organisation.add("away", people=PEOPLE, store=nats.url)
        nats.kill()
        organisation.serve()
        organisation.leads(2)
        remote.rename(tmp_path / "moved.git")
        faults = {"bad_settings": 1, "store_unreachable": 1, "base_lost": 1}
        until(lambda: organisation.health()["problems"] == faults, explain=organisation.health)
        sound.relay("add", "Add a flag")
        organisation.says("sound: lane 1: Landed as")

        assert [organisation.health(path)["status"] for path in ("", "/p/sound", "/p/away")] == [
            "degraded",
            "ok",
            "store_unreachable",
        ]
        assert 'relay_problem{code="base_lost",project="cut"} 1' in organisation.metrics()
        for words in ("typo: The project cannot run", "away: The project cannot run", "cut: Nothing can land"):
            organisation.says(words)
        admin, pm = (organisation.visitor(sound, name).get("/p/away/").text for name in ("lead", "pm"))
        assert ("cannot be reached" in pm, "typo" in pm, "typo" in admin) == (True, False, True)
        assert "A project cannot be read" in pm

        typo.git("checkout", "relay.toml")
        (tmp_path / "moved.git").rename(remote)
        nats.start()
        away.configure(parallel=3)  # An edit cuts the pause before the next try short.
        organisation.leads(4)
        until(lambda: organisation.health()["status"] == "ok", explain=organisation.health)
        organisation.stop()


def test_projects_come_and_go_while_the_server_runs_and_each_has_its_own_leader(organisation):  # noqa: F811
    api, web = organisation.add("api"), organisation.add("web", served=False)
    twin = organisation.add("twin", served=False, project="api")
    assert "are both the project api" in api.relay("serve", api.root, twin.root, code=2).err
    assert "no folder" in api.relay("serve", api.root / "typo", code=2).err
    organisation.serve()
    with web.serving():
        (organisation.folder / "web").symlink_to(web.root)
        (organisation.folder / "twin").symlink_to(twin.root)
        organisation.says("web: Another Relay is running this project")
        organisation.says("are both the project api")
        assert organisation.health() == {
            "status": "degraded",
            "projects": 3,
            "leading": 1,
            "problems": {"same_project": 1},
        }
    organisation.leads(2)
    assert Client(organisation.address, api.link()).get("/p/web/").status == 200, "neither lists anybody"

    (organisation.folder / "twin").unlink()
    shutil.move(organisation.folder / "api", api.root.parent / "link")
    until(lambda: organisation.health() == {"status": "ok", "projects": 1, "leading": 1, "problems": {}})
    api.run()
    assert len(api.events("runner.started")) == 2
    web.configure(parallel=0)
    organisation.says("web: Some settings are not in force")
    assert organisation.health("/p/web")["problem"] == "settings_not_in_force"
    organisation.stop()


def test_a_server_of_one_repository_takes_another_and_keeps_it_through_a_restart(organisation):  # noqa: F811
    api, web = organisation.add("api"), organisation.add("web")
    twin = organisation.add("twin", project="api")
    assert "No server runs" in web.relay("serve", "--add", code=2).err
    organisation.serve(api.root)
    assert "has the project api already" in twin.relay("serve", "--add", code=2).err
    assert "No server runs on port 1 " in web.relay("serve", "--add", "--port", 1, code=2).err
    assert "is no repository" in web.relay("serve", "--add", "typo", code=2).err
    web.relay("serve", "--add")
    organisation.says("web: This Relay runs the project")
    assert "/p/api/" in api.link() and Client(organisation.address, api.link()).get("/p/web/").status == 200
    organisation.stop()

    organisation.serve(api.root)
    organisation.leads(2)
    assert "did not come to that server by --add" in api.relay("serve", "--remove", code=2).err
    api.relay("serve", "--remove", web.root)
    until(lambda: organisation.health() == {"status": "ok", "projects": 1, "leading": 1, "problems": {}})
    organisation.stop()
