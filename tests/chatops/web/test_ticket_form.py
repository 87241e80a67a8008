"""The track's form takes a ticket."""

from tests.support.github import github  # noqa: F401
from tests.support.pull_requests import on_github


def test_the_track_adds_a_ticket_and_links_to_it(project, github, serve, monkeypatch):  # noqa: F811
    on_github(project, github, monkeypatch, via="push")
    address = github.issues.all[github.issues.open("stranger", "<b>Add</b> a flag")]["html_url"]
    payments = serve().visitor("payments")
    assert payments.post("/lanes", prompt=address).status == 200
    assert [payments.post("/lanes", prompt=name).code for name in ("#101", "7")] == ["ticket_taken", "unknown_ticket"]
    page = payments.get("/lanes/1").text
    assert (f'<a href="{address}">Ticket</a>' in page, "<b>Add" in page) == (True, False)
