"""Who gets in."""

import re

import pytest

from chatops.web.app import make_app
from tests.support.boards import question
from tests.support.project import PEOPLE
from tests.support.track import Client

SAMPLES = {"id": "A1", "card": "D1", "lane": "1", "rule": "L1", "hash": "0" * 64, "shape": "diff", "verb": "answer"}
SAMPLES |= {"scope": "D1", "position": "1", "run": "X1"}


def test_every_route_but_health_needs_the_cookie(project, serve):
    site = serve(project.create().open())
    stranger, opened = Client(site.address), []
    for route in make_app(site.relay.projects).router.routes():
        path = route.resource.canonical.format(**SAMPLES, token="x.y", project=site.relay.project)
        path += "/js/main.js" if path.startswith("/static") else ""
        if stranger.send(route.method, path, None, {"Origin": site.address}).status != 401:
            opened.append(path)
    assert set(opened) == {"/health", f"/p/{site.relay.project}/health"}
    assert "/relay web" in stranger.get("/", Accept="text/html").text


def test_a_browser_keeps_scripts_but_no_page_and_no_refusal(project, serve):
    site = serve(project.create(people=PEOPLE).open())
    page = (pm := site.visitor("pm")).get("/")
    script = "/" + re.search(r'<script[^>]* src="([^"]*)"', page.text)[1]
    replies = pm.get(script), pm.get(f"{script}x"), Client(site.address).get(script), page
    assert ["max-age" in each.headers["Cache-Control"] for each in replies] == [True, False, False, False]


def test_a_token_is_good_only_as_it_was_signed_and_while_its_person_and_the_secret_last(project, serve):
    site = serve(project.create(people=PEOPLE).open())
    pm, lead = site.visitor("pm"), site.visitor("lead")
    name, _, token = pm.cookie.partition("=")
    mixed = f"{lead.cookie.rpartition('.')[0]}.{token.rpartition('.')[2]}"
    for cookie in (mixed, f"{name}={site.link('pm').rpartition('/')[2]}", f"{name}=", f"{name}=é.é"):
        assert Client(site.address).get("/", Cookie=cookie).status == 401
    assert Client(site.address).get(f"/signin/{token}").status == 401

    project.commit_settings(people={"pm": None})
    assert (pm.get("/").status, lead.get("/").status) == (401, 200)
    secret = site.relay.folder / "track.secret"
    assert secret.stat().st_mode & 0o777 == 0o600
    secret.unlink()
    assert lead.get("/").status == 401


def test_other_names_and_other_origins_are_turned_away(project, serve):
    site = serve(project.create(people=PEOPLE, web={"url": "https://relay.example.com/team/"}).open())
    assert site.link("pm").startswith("https://relay.example.com/team/signin/")
    pm = site.visitor("pm")
    hosts = ("localhost:1", "[::1]:1", "RELAY.example.com", "other.example.com", "localhost.example.com", "[")
    assert [pm.get("/", Host=host).status for host in hosts] == [200, 200, 200, 403, 403, 403]

    origins = ({}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "https://relay.example.com"})
    assert [pm.send("POST", "/lanes", '{"prompt": "Add"}', origin).status for origin in origins] == [403, 403, 403, 200]
    assert len(project.states()) == 1


@pytest.mark.parametrize(
    ("terminal", "strict", "recorded"),
    [(None, True, (True, None)), ("payments", False, (True, None)), ("author", False, (False, "author"))],
)
def test_the_log_says_how_far_a_sign_in_proves_who_someone_is(project, asked, terminal, strict, recorded):
    site = asked(strict=strict)
    site.visitor("payments", terminal=terminal).post("/cards/D1/answer", option=1, shown=site.card("D1")["shown"])
    [actor] = [event["actor"] for event in project.events("decision.answered")]
    assert (actor["name"], actor["via"], actor["verified"], actor["typed_by"]) == ("payments", "web", *recorded)


def test_under_strict_a_terminals_link_cannot_confirm_even_if_it_was_opened_before(project, asked):
    site = asked(question("Delete the old cards", kind="confirm", options=[]))
    project.git("config", "user.email", "payments@example.com")
    printed = Client(site.address, project.link())
    project.configure(strict=True)
    answer = {"option": 1, "confirm": "confirm", "shown": site.card("D1")["shown"]}
    pages = [each.get("/cards/D1").text for each in (printed, site.visitor("payments"))]
    assert [("needs a verified person" in page, "cards/D1/answer" in page) for page in pages] == [(1, 0), (0, 1)]
    assert printed.post("/cards/D1/answer", **answer).code == "not_verified"
    assert site.visitor("payments").post("/cards/D1/answer", **answer).status == 200


def test_evidence_is_never_served_as_something_that_runs(project, serve):
    site = serve(project.create(people=PEOPLE).open())
    pm, put = site.visitor("pm"), site.relay.journal.evidence.put
    page = pm.get(f"/evidence/{put(b'<html><script>alert(1)</script>')}").headers
    picture = pm.get(f"/evidence/{put(b'<svg><script>alert(1)</script></svg>')}").headers
    assert (page["Content-Type"], page["X-Content-Type-Options"]) == ("text/plain; charset=utf-8", "nosniff")
    assert picture["Content-Disposition"].startswith("attachment")
    assert picture["Content-Security-Policy"].startswith("sandbox;")
    assert "unsafe" not in pm.get("/").headers["Content-Security-Policy"]


def test_files_come_only_from_git(project, serve):
    pm = serve(project.create(people=PEOPLE).open()).visitor("pm")
    (project.root / "untracked.txt").write_text("private")
    (project.root / "README.md").write_text("private")
    (project.root.parent / "beside.txt").write_text("private")
    for query in (
        "path=untracked.txt",
        "path=../beside.txt",
        f"path={project.root}/README.md",
        "rev=--all",
        "path=%00",
    ):
        assert pm.get(f"/code?{query}").status == 404
    page = pm.get("/code?path=README.md").text
    assert "# Shop" in re.sub("<[^>]*>", "", page)
    assert "private" not in page
