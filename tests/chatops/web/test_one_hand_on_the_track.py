"""The track for someone with several projects, and for a viewer."""

import re

from chatops.web.signin import link_for
from tests.support.boards import board, question, saved
from tests.support.project import PEOPLE, ask
from tests.support.siblings import serve_together
from tests.support.track import Client


def test_the_hand_and_the_search_span_the_projects_that_list_the_visitor(make, serve):
    keeper = {"keeper": {"handles": ["author@example.com"]}}
    projects = web, api, _ = make("web"), make("api"), make("vault", people=keeper)
    for project in projects:
        asked = board(*(question(f"{verb} in {project.name}?") for verb in ("Ship", "Refund")))
        project.relay("ask", "--file", saved(project, asked), "--detach", code=3)
        project.relay("answer", "D2", 1)
    for project in (web, api):
        project.relay("pass", "D1", "lead")
    relay = serve_together(*projects)[0]
    site = serve(relay)
    lead = Client(site.address, link_for(relay, "lead", proved=("ULEAD", "lead@example.com")))
    here, there = (f"/p/{project.open().project}/" for project in (web, api))

    hand, found = lead.get(here).text, lead.get(f"{here}decisions?search=refund").text
    assert f'href="../..{there}?card=D1"' in hand and hand.index("Ship in web?") < hand.index("Ship in api?")
    assert f'href="../..{there}cards/D2"' in found and "api#D2" in found and "Refund in web?" in found
    assert "vault" not in hand + found
    assert "<title>(2) " in found
    assert lead.get("/p/api/cards/D1?a=%26").headers["Location"] == f"../../..{there}cards/D1?a=%26"
    assert {lead.get("/p/vault/").code, lead.post("/p/api/lanes", prompt="No").code} == {"unknown_project"}
    api.relay("pass", "D1", "payments", "--as", "lead")
    hand = lead.get(here).text
    assert "<title>(1) " in hand and hand.index("Waiting for others") < hand.index(f'href="../..{there}?card=D1"')
    assert "for payments" in hand
    api.relay("add", "Add the feed", "--backlog")
    assert lead.post(f"{here}lanes", prompt="Show it", after="vault#1").code == "unknown_project"
    lead.post(f"{here}lanes", prompt="Show it", after="api#1")
    assert "Waits for lane api#1 to land." in lead.get(f"{here}lanes/1").text


def test_a_viewer_is_drawn_no_controls_and_a_request_changes_nothing(project, serve):
    project.create(people={**PEOPLE, "auditor": {"roles": ["viewer"]}})
    project.script("Ask", plan=[ask("Which?", "Red", "Blue", topic="colour"), ask("And?", "Yes", "No")])
    project.script("Land", plan=[{"assumptions": ["It is small."]}])
    project.run("Land", "Ask", code=3)
    project.relay("answer", "D1", 1, "--rule")
    project.relay("add", "Later", "--backlog")
    project.run(code=3)
    site, events = serve(), project.events()
    pages = ("", "board", "rules", "cards/D1", "cards/D2", "lanes/1", "lanes/1/revert", "lanes/2", "lanes/3")

    def controls(client):
        return {
            page: set(re.findall('data-post="([^"]+)"', client.get(f"/{page}").text)) - {"signout"} for page in pages
        }

    auditor, offered = site.visitor("auditor"), controls(site.visitor("lead"))
    assert controls(auditor) == {page: set() for page in pages}
    assert "You are a viewer" in auditor.get("/").text and "And?" in auditor.get("/cards/D2").text
    assert {"lanes", "lanes/2/cancel", "rules/L1/delete", "cards/D2/answer"} <= set().union(*offered.values())
    for client in (auditor, site.visitor("lead", terminal="auditor")):
        assert {client.post(f"/{path}").code for path in ("lanes/2/cancel", "rules/L1/delete")} == {"viewer"}
    assert "relay answer" not in project.relay("show", "D2", "--as", "auditor").out
    assert project.events() == events
    assert "relay answer" in project.relay("show", "D2").out
