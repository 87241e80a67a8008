"""Puts decisions on a log directly, for what reads them."""

from contextlib import closing, contextmanager

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.decision import Decision
from relay_events.application.unit_of_work import Application
from relay_events.log.opening import open_journal
from relay_events.projections.database import Database
from relay_events.projections.follower import Follower
from relay_events.projections.views import Views
from relay_events.secrets.masking import Masker
from tests.support.states import ALONE, NOW, event, settings


@contextmanager
def application(folder, masker=None):
    with closing(open_journal(folder, "local", "p")) as journal, closing(Database(None)) as database:
        follower, live = Follower(journal, database), settings()
        yield Application(journal, masker or Masker(), Views(database), follower, lambda: live, lambda: NOW, ALONE)


def ask(unit, title, *labels, cause="agent", to="owner", **more):
    """Open a card, and return its decision."""
    question = {"kind": "decide", "title": title, "options": [{"label": each} for each in labels or "AB"], **more}
    name, route = f"D{unit.next_number(Decision)}", {"to": [to], "authors": ["author"]}
    raised, _ = event("decision.raised", decision=name, question=question, cause=cause, route=route)
    return unit.emit(unit.create(Decision, raised), [event("decision.opened")[0]])


def decide(app, title, *labels, by="owner", **more):
    """Ask, answer with option 1, and release. Returns the decision's id."""

    def record(unit):
        decision = ask(unit, title, *labels, **more)
        answer = {"option": 1, "text": decision.option(1).label, "shown": unit.evidence.put(ascii(title).encode())}
        answered, actor = event("decision.answered", by, answer=answer, release_at=NOW)
        return unit.emit(unit.emit(decision, [answered], by=actor), [event("decision.released")[0]]).key

    return app.do(RELAY, record)
