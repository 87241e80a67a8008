"""What the pages say."""

import re

from chatops.web import lane_progress
from relay_events.aggregates.base import Actor
from relay_events.application.lanes import commands as lanes
from tests.support.boards import question
from tests.support.project import PEOPLE, ask

HOSTILE = '"><script>x</script>\x1b[31m\u202e`<b>`'


def lanes_on(page):
    return [int(number) for number in re.findall(r'id="lane-(\d+)"', page.text)]


def test_a_lanes_story_is_told_on_every_page_and_its_text_stays_text(project, serve):
    project.create(people=PEOPLE)
    link = {"path": "a.py", "start": 2, "end": 2, "requirement": 1, "decision": "D1"}
    mended = {
        "write": {"a.py": f"A = 1\nB = {HOSTILE!r}\n", "checks/a.sh": "true"},
        "links": [link],
        "notes": [HOSTILE],
    }
    broken = {"write": {"checks/a.sh": "echo '<script>'; exit 1"}, "summary": HOSTILE}
    project.script("Add", build=[ask(HOSTILE, HOSTILE, "No", why=HOSTILE, topic="t"), broken, mended])
    project.run(f"Add {HOSTILE}", code=3)
    site = serve()
    pm, waiting_at = site.visitor("pm"), site.relay.views.progress().position
    pages = [pm.get("/"), pm.get("/board")]
    pm.post("/cards/D1/answer", option=1, note=HOSTILE, rule=True, shown=site.card("D1")["shown"])
    project.run()

    paths = ("/lanes/1", "/lanes/1/diff", "/code?path=a.py&line=2", f"/replay?at={waiting_at}", "/rules", "/cards/D1")
    log, diff, story, replay, *_ = rest = [pm.get(path) for path in (*paths, "/notes")]
    output = pm.get("/" + re.search(r'data-src="([^"]*/output[^"]*)"', log.text)[1])
    for page in (*pages, *rest, output):
        assert "&lt;script&gt;" in page.text
        assert not re.search("<script>|<code><b>|\x1b|\u202e", page.text)
    assert "FAIL_TESTS" in log.text
    assert re.findall(r'data-serves="1">\s*<td><a href="code[^"]*line=(\d+)"', diff.text) == ["2"]
    assert "The agent cited it for this line." in story.text and "pm, via web, verified" in story.text
    assert 'data-baton="D1"' in replay.text
    assert "data-post" not in replay.text.partition("<main")[2].partition("</main>")[0]
    assert "0 of 1 landed with no failed check" in pm.get("/measures").text

    [drawn] = lane_progress.current(site.relay.views)
    assert [(zone.mark, zone.backs) for zone in drawn.zones] == [("passed", n) for n in (0, 1, 0, 0, 0)]


def test_a_landed_link_to_a_requirement_follows_its_line_through_later_steps(project, serve):
    project.create(people=PEOPLE)
    links = [{"path": path, "start": 1, "end": 1, "requirement": 1} for path in ("kept.txt", "moved.txt")]
    first = {"write": {"kept.txt": "a\n", "moved.txt": "b\n", "checks/a.sh": "exit 1"}, "links": links}
    project.script("Add", build=[first, {"write": {"moved.txt": "new\nb\n", "checks/a.sh": "true"}}])
    project.run("Add")
    diff = serve().visitor("pm").get("/lanes/1/diff").text
    assert re.findall(r'data-serves="1">\s*<td><a href="code\?path=([\w.]+)[^"]*line=(\d+)', diff) == [
        ("kept.txt", "1"),
        ("moved.txt", "2"),
    ]


def test_old_lanes_leave_the_track_but_can_be_found_and_replayed(project, serve):
    def fill(unit):
        for number in lanes.add_all(unit, [(f"Task {n}.", None) for n in range(1, 41)])[1:]:
            lanes.cancel(unit, number)

    site = serve(project.create(people=PEOPLE).open())
    pm = site.visitor("pm")
    assert "The track is clear" in pm.get("/").text
    site.relay.app.do(Actor(kind="person", name="pm"), fill)
    assert lanes_on(pm.get("/")) == [1, *range(29, 41)]
    assert (lanes_on(pm.get("/?show=running")), lanes_on(pm.get("/?search=17."))) == ([1], [17])

    moments = []
    for prompt in ("First", "Second", "Third"):
        pm.post("/lanes", prompt=prompt)
        moments.append(site.relay.views.progress().position)
        assert lanes_on(pm.get(f"/replay?at={moments[-1] - 1}"))[-1] == 39 + len(moments)
    assert [lanes_on(pm.get(f"/replay?at={at}"))[-1] for at in reversed(moments)] == [43, 42, 41]


def test_erased_evidence_is_said_to_be_so(asked):
    site = asked(question(exhibits=[{"title": "Plan", "text": "Words"}]))
    name = site.card("D1")["exhibits"][0]["evidence"]
    site.relay.journal.evidence.erase(name)
    pm = site.visitor("pm")
    assert "may have been erased" in pm.get(f"/evidence/{name}/text").text
    assert pm.get(f"/evidence/{name}").status == 404
