"""Taking, giving and reverting a lane on the track."""

from chatops.lsp import hover
from tests.support import repos
from tests.support.project import PEOPLE


def test_a_lane_is_taken_given_and_reverted_and_its_lines_story_says_so(project, serve):
    project.create(people=PEOPLE).relay("add", "Charge cards")
    site = serve()
    author = site.visitor("author")
    assert author.post("/lanes/1/take").status == 200
    project.relay("run", code=None)
    project.git("worktree", "add", "-q", folder := project.root.with_name("mine"), "relay/1-charge-cards")
    repos.commit(folder, {"pay.txt": "charged once, in full\n"})
    assert author.post("/lanes/1/give").status == 200
    project.run()
    landed = project.git("rev-parse", "main")
    story = f"/code?path=pay.txt&line=1&rev={landed}"
    assert "Later reverted" not in author.get(story).text

    assert "No later lane built on lane 1" in author.get("/lanes/1/revert").text
    assert author.post("/lanes/1/revert", text="It charges <twice>").status == 200
    project.run()
    page = author.get(story).text
    assert ("Later reverted" in page, "It charges &lt;twice&gt;" in page) == (True, True)
    told = hover.as_plain_text(hover.story(project.json("why", "pay.txt:1", "--rev", landed), "http://track"))
    assert told.splitlines()[-1] == "Later reverted: author reverted it, in lane 2: It charges <twice>"
