from playwright.sync_api import sync_playwright

from tests.support import nats
from tests.support.project import ask
from tests.support.tools import require

HOSTILE = '<img src="gone.png" onerror="document.title=1"><script>document.title=2</script>'


def test_a_log_moves_to_nats_goes_on_there_and_is_put_back_from_its_mirror(project, nats_url, tmp_path):
    project.create(people={"pm": {}})
    project.script("Ask", build=[ask("Which?", "Red", "Blue"), {"write": {"colour.txt": "The colour is $ANSWER\n"}}])
    project.run("Add a flag", "Ask", code=3)
    head = project.json("audit", "export", tmp_path / "local")["head"]

    project.configure(store=nats_url)
    assert project.json("audit", "import", tmp_path / "local")["head"] == head
    assert project.refused("audit", "import", tmp_path / "local")["code"] == "store_not_empty"
    project.relay("answer", "D1", 2)
    project.run()
    assert project.json("why", "lane1.txt:1")["lane"] == 1
    [answer] = project.json("why", "colour.txt:1")["decisions"]
    project.relay("audit", "erase", answer["shown"])
    in_their_name = project.refused("audit", "signoff", "HEAD", "--meaning", "Go", "--as", "pm")
    assert "in another's name" in in_their_name["message"]

    found = project.json("audit", "verify")
    assert (found["anchors"], found["erased"], found["notes"], found["outside"]) == (2, 1, [], [])
    project.relay("audit", "export", tmp_path / "nats")
    assert (tmp_path / "nats/log.jsonl").read_bytes().startswith((tmp_path / "local/log.jsonl").read_bytes())
    assert [note["code"] for note in project.json("audit", "verify", tmp_path / "local")["notes"]] == ["older_bundle"]

    nats.ask(project.open().journal, "STREAM.DELETE")
    assert [problem["code"] for problem in project.json("audit", "verify", code=1)["problems"]] == ["cut_short"]
    assert "This bundle is of the mirror" in project.relay("audit", "export", tmp_path / "mirror").err
    project.relay("audit", "import", tmp_path / "mirror")
    assert project.json("audit", "verify")["head"] == found["head"]


def test_the_report_loads_nothing_and_keeps_everyones_words_as_text(project, tmp_path):
    chromium = require("chromium")
    project.create()
    project.script("<", build=[ask(HOSTILE, HOSTILE, "Plain"), {"write": {"<b>.txt": "x\n"}, "summary": HOSTILE}])
    project.run(HOSTILE + "x" * 300, code=3)
    project.relay("answer", "D1", 1, "--note", HOSTILE + "\u202e")
    project.run()
    project.relay("audit", "signoff", "HEAD", "--meaning", HOSTILE)
    project.relay("audit", "export", tmp_path / "out")

    with sync_playwright() as playwright:
        page, requests = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.set_viewport_size({"width": 400, "height": 800})
        page.goto((tmp_path / "out/report.html").as_uri())
        assert requests == [page.url]
        assert page.locator("script, img").count() == 0
        assert page.inner_text("body").count(HOSTILE) >= 6
        assert "\u202e" not in page.content()
        assert page.evaluate("document.documentElement.scrollWidth") == 400
