import os
import signal
import subprocess
import urllib.request

from tests.support import tools
from tests.support.project import RELAY, until
from tests.support.track import serve  # noqa: F401


def test_the_played_demo_lands_eight_lanes_and_leaves_a_repository_to_explore(project, serve, tmp_path):  # noqa: F811
    (tmp_path / "bin" / "nats-server").symlink_to(tools.require("nats-server"))
    (tmp_path / "gitconfig").write_text("[commit]\ngpgsign = true\n[user]\nemail = own@example.com\n")
    personal = {"RELAY_STORE": "nonsense", "SLACK_API_URL": "nonsense", "GIT_AUTHOR_EMAIL": "own@example.com"}
    env = {**os.environ, **personal, "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig")}
    command = [RELAY, "demo", "--store", "nats", "--dir", project.root]
    demo = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert demo.returncode == 0, demo.stdout + demo.stderr
    assert "The agents are scripted" in demo.stdout
    assert "$ relay why locales/en.json:8" in demo.stdout

    assert project.states() == ["landed"] * 8
    assert project.git("status", "--porcelain") == ""
    assert "own@example.com" not in project.git("log", "--format=%ae %ce")
    kinds = sorted(entry["data"]["question"]["kind"] for entry in project.events("decision.raised"))
    assert kinds == ["confirm", "correct", "decide", "investigate", "investigate", "pick", "pick"]
    assert any("FAIL_UNSUPPORTED_CLAIM" in check["codes"] for check in project.lane(7)["checks"])
    assert any(note.startswith("New table vouchers") for note in project.notes())
    assert [entry["data"]["result"] for entry in project.events("decision.check_ran")] == ["failed", "failed"]
    forks = [entry["data"]["check"]["pictures"] for entry in project.events("decision.fork_built")]
    assert len({picture for [picture] in forks}) == len(forks) == 3

    assert [(each["by"], each["link"]) for each in project.json("why", "shop/payments.py:6")["decisions"]] == [
        ("payments", "declared")
    ]
    assert [each["via"] for each in project.json("why", "locales/fr.json:8")["decisions"]] == ["rule"]
    assert "MAX_TRIES = 3" in project.landed("shop/payments.py")
    assert "Lock()" in project.landed("shop/stock.py")
    project.relay("audit", "verify")

    lead = serve().visitor("lead")
    cards = "".join(lead.get(f"/shown/{entry['position']}").text for entry in project.events("decision.answered"))
    grounds = ("MAX_TRIES = 5", "both bought the last kettle", 'class="facts"', *(picture for [picture] in forks))
    assert [each for each in grounds if each not in cards] == []


def test_on_the_web_it_waits_for_the_person_and_stops_cleanly(project, tmp_path):
    demo = project.spawn("demo", "--web", "--dir", project.root, cwd=tmp_path)
    until(lambda: demo.poll() is None and "relay link --as pm" in demo.out.read_text())
    assert "/signin/" not in demo.out.read_text()
    link = project.link("--as", "pm")
    assert link.startswith("http://127.0.0.1:")
    browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
    browser.open(link, b"").close()
    with browser.open(link.partition("signin/")[0]) as page:
        assert b"What should a customer read" in page.read()
    demo.send_signal(signal.SIGINT)
    assert demo.wait(60) == 130
    assert "relay hand --all" in demo.out.read_text()
    assert "Agents settled the rest" not in demo.out.read_text()
    assert project.hand()[0]["kind"] == "decide"


def test_bad_input_is_refused_and_nothing_is_touched(project, tmp_path):
    (taken := tmp_path / "taken").mkdir()
    (taken / "mine.txt").write_text("mine")
    for target in (taken, taken / "mine.txt"):
        assert "not an empty folder" in project.relay("demo", "--dir", target, code=2, cwd=tmp_path).err
    assert "--store" in project.relay("demo", "--store", "redis", "--dir", project.root, code=2, cwd=tmp_path).err
    assert [(path.name, path.read_text()) for path in taken.iterdir()] == [("mine.txt", "mine")]
    assert not project.root.exists()
