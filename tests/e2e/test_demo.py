import json
import os
import signal
import subprocess
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from chatops import hosting
from chatops.demo import story
from chatops.demo.shop import create_shop
from relay_events.application import reviews
from relay_events.application.decisions import commands as decisions
from relay_events.application.decisions import free_text
from relay_events.application.lanes import commands as lanes
from relay_events.bootstrap import Relay
from tests.support import tools
from tests.support.project import RELAY, installed, until


def test_the_played_demo_lands_eight_lanes_and_leaves_a_repository_to_explore(project, tmp_path):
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


def test_other_answers_give_other_code(project):
    settings = create_shop(project.root, undo_seconds=0) / "relay.toml"
    settings.write_text('sandbox = "off"\n' + settings.read_text().replace('sandbox = "off"', ""))
    own_words = {"decide": 'Say "That card did not work."', "correct": "Make it 4 tries"}

    def answer(card):
        actor, key = story.person(story.play_for(card).person), card["id"]
        if card["kind"] == "review":
            relay.app.do(actor, reviews.approve, key)
        elif card["kind"] not in own_words:
            relay.app.do(actor, decisions.answer, key, 2)
        elif not card["sayings"]:
            relay.app.do(actor, free_text.say, key, own_words[card["kind"]])
        elif card["sayings"][0]["reading"]:
            relay.app.do(actor, free_text.accept, key, 1)

    def all_ended():
        relay.follower.catch_up()
        for card in relay.views.hand():
            answer(card)
        rows = relay.views.current_lanes()
        assert [row["reason"] for row in rows if row["state"] == "blocked"] == []
        return not rows or runner.done()

    with closing(Relay(project.root)) as relay, ThreadPoolExecutor(1) as thread:
        story.add_lanes(relay)
        # These two clash. The played demo lands them, and tests/chatops/demo lets each give way.
        for number in (7, 8):
            relay.app.do(story.person(story.AUTHOR), lanes.cancel, number)
        runner = thread.submit(hosting.work, relay, stop := threading.Event(), until_idle=False)
        try:
            until(all_ended, 240)
        finally:
            stop.set()
        runner.result()

    assert project.states()[:6] == ["landed"] * 6
    assert json.loads(project.landed("locales/en.json"))["card_declined"] == "That card did not work."
    assert [json.loads(project.landed(f"locales/{code}.json"))["banner"] for code in ("de", "fr")] == ["shrink"] * 2
    assert "MAX_TRIES = 4" in project.landed("shop/payments.py")
    assert "at most 4 times" in project.landed("docs/specs/payments.md")
    assert "Lock()" not in project.landed("shop/stock.py")
    assert "RENAME" in project.landed("db/migrations/002_remove_wishlists.sql")


def test_on_the_web_it_waits_for_the_person_and_stops_cleanly(project, tmp_path):
    project.start = installed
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
