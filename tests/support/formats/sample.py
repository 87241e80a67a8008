"""A shop's week, played through the real commands, so that its log holds every type of event."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

from relay_events.aggregates.base import RELAY, Actor
from relay_events.application import reviews, talk
from relay_events.application.decisions import open_cards
from relay_events.application.lanes import by_hand
from relay_events.application.lanes import commands as lanes
from tests.support import repos
from tests.support.formats import elsewhere
from tests.support.project import PEOPLE, ask
from tests.support.siblings import serve_together, sibling

SPEC = "Refunds are allowed for 30 days."
FILES = {
    "CODEOWNERS": "/pay/ @acme/payments\n",
    "specs/refunds.md": f"{SPEC}\n",
    "db/1.sql": "CREATE TABLE old_carts (id int);\n",
    "page.svg": "<svg/>",
}
SETTINGS = {
    "project": "shop",
    "people": {**PEOPLE, "pm": {**PEOPLE["pm"], "watches": ["pay/**"]}},
    "specs": ["specs/**"],
    "checks": {"preview": "cp page.svg {out}/page.svg", "facts": "echo 'rows: 12'"},
}
DECLINE = 'def decline_message(card):\n    log_decline(card.number_ending)\n    return "$ANSWER"\n'
WORDS = "the second, but keep it friendly"


def play(project, nats_url):
    project.create(FILES, **SETTINGS)
    for episode in (_decide, _pick, _confirm, _correct, _investigate, _steer, _afterwards):
        episode(project)
    elsewhere.play(project, nats_url)
    _unbuilt(project)
    _by_hand(project)
    _with_others(project, nats_url)


def _decide(project):
    """Lane 1, D1 and two reviews."""
    question = ask(
        "What do we tell a customer whose card is declined?",
        {"label": "Payment declined", "detail": "Short, and what the bank says."},
        {"label": "Try another card", "detail": "Says what to do next."},
        topic="decline-wording",
        paths=["README.md"],
        recommended=1,
    )
    contract = {
        "story": "Customers whose card is declined see a blank page, and leave.",
        "requirements": ["A declined card shows a message", "Each decline is logged, without the card's number"],
    }
    link = {"path": "pay/decline.py", "start": 3, "end": 3, "requirement": 1, "decision": "D1"}
    built = {"write": {"pay/decline.py": DECLINE}, "links": [link], "summary": "Added the message and its log line."}
    limited = {"write": {"pay/limits.py": "MOST_TRIES_PER_CARD = 3\n"}, "summary": "Added the message, and a limit."}
    project.script(
        "Tell customers",
        plan=[{"contract": contract, "usage": {"tokens": 1200, "usd": 0.02}}],
        build=[question, built, limited],
        readback={
            WORDS: {"reading": {"as": "option", "option": 2}},
            "Is the number logged?": {"reading": {"as": "question", "text": "Only its last digits."}},
        },
    )
    project.run("Tell customers when their card is declined", code=3)
    _later(project).do(RELAY, open_cards.remind, "D1")
    project.relay("hold", "D1", "Let me ask the bank", "--as", "pm")
    project.relay("hold", "D1", "--lift", "--as", "pm")
    project.relay("pass", "D1", "lead", "--as", "pm")
    project.relay("pass", "D1", "--back", "--as", "pm")
    project.relay("answer", "D1", 1)
    project.refused("answer", "D1", 2, "--as", "pm")
    project.relay("undo", "D1")
    project.relay("show", "D1", "--as", "pm")
    project.relay("answer", "D1", "--say", WORDS, "--yes", "--as", "pm")
    project.run(code=3)
    project.relay("rate", "D1", "needed", "--as", "pm")
    _later(project).do(RELAY, open_cards.remind, "R1")
    project.relay("review", "R1", "--ask", "Is the number logged?", "--as", "payments")
    project.run(code=3)
    project.relay("show", "R1", "--as", "payments")
    project.relay("hold", "R1", "--as", "payments")
    project.relay("hold", "R1", "--lift", "--as", "payments")
    project.relay("review", "R1", "--approve", "--as", "payments")
    project.relay("undo", "R1", "--as", "payments")
    project.relay("review", "R1", "--changes", "Limit the tries", "--as", "payments")
    project.run(code=3)
    app = project.open().app
    app.do(RELAY, reviews.report_unreachable, "R2", ["payments"])
    app.do(Actor(kind="person", name="payments", via="slack", verified=True), reviews.approve, "R2")
    project.run()
    app.do(Actor(kind="person", name="pm", via="slack", verified=True), lanes.remark, 1, "Good wording")


def _pick(project):
    """Lane 2 and D2 make the rule L1, which answers D3 for lane 3."""
    question = ask("The German label overflows its button", "Wrap", "Shrink", kind="pick", topic="text-overflow")
    forks = {
        "wrap": {
            "write": {"page.svg": _button(16, "Zahlungspflichtig", "bestellen"), "ui.css": "white-space: normal;\n"}
        },
        "shrink": {"write": {"page.svg": _button(10, "Zahlungspflichtig bestellen"), "ui.css": "font-size: 10px;\n"}},
    }
    project.script("Translate the checkout", build=[{"write": {"de.txt": "Bestellen\n"}, **question}, {}], forks=forks)
    project.run("Translate the checkout into German", code=3)
    project.relay("answer", "D2", 1, "--rule")
    project.run()
    project.script("Translate the basket", build=[question, {"write": {"basket.css": "basket-label: $ANSWER;\n"}}])
    project.run("Translate the basket into German")


def _confirm(project):
    """Lane 4 and D4."""
    project.script("Drop", build=[{"write": {"db/2.sql": "DROP TABLE old_carts;\n"}}])
    project.run("Drop the old carts table", code=3)
    project.relay("answer", "D4", 1, "--confirm", "old_carts", "--as", "lead")
    project.run()


def _correct(project):
    """Lane 5 and D5. It breaks the tests once, and waits for a file that is in its way."""
    quotes = [
        {"path": "specs/refunds.md", "line": 1, "text": SPEC},
        {"path": "refunds.py", "line": 1, "text": "REFUND_DAYS = 14"},
    ]
    question = ask("How long are refunds allowed?", "30", "14", kind="correct", quotes=quotes)
    broken = {"write": {"refunds.py": "REFUND_DAYS = 14\n", "checks/a.sh": "echo 'expected a number'; exit 1"}}
    mended = {"write": {"refunds.py": "REFUND_DAYS = $ANSWER\n", "checks/a.sh": "true"}}
    project.script("Allow refunds", build=[{**broken, **question}, {}, mended])
    project.run("Allow refunds", code=3)
    project.relay("answer", "D5", 1)
    repos.write(project.root, {"refunds.py": "draft\n"})
    project.run(code=None)
    repos.write(project.root, {"refunds.py": None})
    project.relay("retry", 5)
    project.run()


def _investigate(project):
    """Lane 6 is cancelled with D6 open."""
    claims = [{"by": "test", "text": "It fails now and then"}, {"by": "build", "text": "It always passes"}]
    check = {"command": "sh test.sh", "runs": 2}
    project.script("Speed", build=[ask("Is it flaky?", "Yes", "No", kind="investigate", claims=claims, check=check)])
    project.run("Speed up search", code=3)
    project.relay("evidence", "D6")
    project.run(code=3)
    project.relay("cancel", 6)


def _steer(project):
    """Lane 7 is blocked twice and then lands; lane 8 waits for it, and ends with D7 open."""
    project.script("Add a wish list", plan=[{"verdict": "reject", "summary": "Too vague."}, {}])
    project.script("Share", plan=[ask("Who may see a shared list?", "Anyone with the link", "Friends only")])
    project.relay("add", "Add a wish list", "--backlog")
    project.relay("add", "Share wish lists", "--after", 7)
    project.relay("start", 7)
    project.relay("pause", 7)
    project.relay("start", 7)
    project.run(code=None)
    project.relay("tell", 7, "One list for each customer")
    app, pm = project.open().app, Actor(kind="person", name="pm", via="slack", verified=True)
    app.do(pm, talk.say, "T1", 7, "Sort it by price")
    project.run(code=None)
    app.do(pm, talk.accept_as_requirement, "T1", 1, as_is=True)
    app.do(pm, talk.retract, "T1")
    project.relay("tell", 7, "--back", "A2")
    repos.commit(project.root, {"checks/stock.sh": "exit 1"}, "Check the stock")
    project.relay("retry", 7)
    project.run(code=None)
    repos.commit(project.root, {"checks/stock.sh": "true"}, "Mend the check of the stock")
    project.run(code=3)


def _afterwards(project):
    """A reset, a person's commit, an overturn whose follow-up is lane 9, an escape, an erasure and a sign-off."""
    for tip in (f"{project.lane(7)['commit']}~", project.git("rev-parse", "main")):
        project.git("reset", "-q", "--hard", tip)
        project.run(code=3)
    repos.commit(project.root, {"pay/limits.py": "MOST_TRIES_PER_CARD = 5\n"}, "Allow five tries")
    project.relay("overturn", "D3", 2)
    for verb in ("delete", "restore", "delete"):
        project.relay("rules", verb, "L1")
    project.relay("escape", "refunds.py:1", "Gift cards were refunded too")
    runs = [event["data"] for event in project.events("run.finished") if event["lanes"] == [6]]
    transcript = [run["transcript"] for run in runs if run["transcript"]][-1]
    project.relay("audit", "erase", transcript, "--reason", "It held a customer's name", "--as", "lead")
    project.relay("audit", "signoff", "HEAD", "--meaning", "Approved for release", "--as", "lead")


def _unbuilt(project):
    """One lane is answered. Another is split into the backlog, and its assumption is corrected."""
    parts = [{"prompt": "Store gift cards"}, {"prompt": "Sell gift cards", "after": [1]}]
    project.script("Why", plan=[{"answer": "Each check starts a shell."}])
    project.script("Gift cards", plan=[{"lanes": parts, "assumptions": ["They never expire."]}])
    project.run("Why is the suite slow?", "Gift cards, all of it", code=3)
    [card] = [card for card in project.hand() if card["cause"] == "split"]
    project.configure(auto_plan=False)
    project.relay("answer", card["id"], 1)
    project.run(code=None)
    project.relay("correct", card["lanes"][0], "G1", "They expire after a year")


def _by_hand(project):
    """A lane is taken, given and reverted, and the revert is reverted."""
    project.configure(auto_plan=True)
    lane = project.json("add", "Show the stock", "--backlog")["lane"]
    branch = project.json("take", lane, "--as", "lead")["branch"]
    _later(project).do(RELAY, by_hand.remind, str(lane))
    project.git("switch", "-q", branch)
    repos.write(project.root, {"stock.txt": "12 left\n"})
    project.git("add", "stock.txt")  # The edited settings stay uncommitted.
    project.git("commit", "-qm", "Show the stock")
    project.git("switch", "-q", "main")
    project.relay("give", lane, "--as", "lead")
    project.run(code=None)
    revert = project.json("revert", lane, "--reason", "It is always 12")["lane"]
    project.run(code=None)
    project.git("revert", "--no-edit", project.lane(revert)["commit"])
    project.run(code=None)


def _with_others(project, nats_url):
    """A lane waits for another project's, beside which it is served. Then the one whom it asks becomes a viewer."""
    with closing(sibling(project.root.parent, "api", nats_url, agents=project.settings["agents"])) as api:
        api.relay("add", "Take over the feed", "--backlog")
        project.script("Show the feed", plan=[ask("How many items?", "Ten", "Twenty", paths=["pay/feed.py"])])
        api.run()
        project.relay("add", "Show the feed", "--after", f"{api.name}#1")
        api.relay("start", 1)
        serve_together(api, project)
    project.commit_settings(people={"payments": {**PEOPLE["payments"], "roles": ["viewer"]}})
    project.run(code=None)


def _later(project):
    return project.open(clock=lambda: datetime.now(UTC) + timedelta(hours=5)).app


def _button(size, *lines):
    top = 36 - 9 * (len(lines) - 1)
    texts = "".join(f'<text x="90" y="{top + 18 * n}">{line}</text>' for n, line in enumerate(lines))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="180" height="64" font-family="sans-serif" font-size="{size}"'
        f' text-anchor="middle" fill="#fff"><rect width="180" height="64" rx="8" fill="#333"/>{texts}</svg>\n'
    )
