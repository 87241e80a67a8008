"""Stories and narration read events from the views, which must give an old event in today's shape."""

import json

from chatops.narration import narrate
from relay_events.aggregates.catalogue import EVENTS
from relay_events.audit.story import Story
from relay_events.log.commit import EMPTY, compose, digest
from relay_events.projections import projector
from relay_events.projections.catalogue import VERSIONS
from relay_events.projections.database import Database
from relay_events.projections.views import Views
from tests.support.formats import shapes


def test_an_old_event_is_told_upcast_and_with_the_fields_added_since(monkeypatch):
    def upcast(version, data):
        return {"prompt": data.pop("wish"), **data}

    monkeypatch.setattr(EVENTS["lane.added"], "schema_version", 2)
    monkeypatch.setattr(EVENTS["lane.added"], "upcast", upcast)
    old = {
        **{"position": 1, "stream": "lane:1", "index": 1, "type": "lane.added", "version": 1, "lanes": [1]},
        **{"at": "2026-01-01T00:00:00.000000Z", "actor": {"kind": "person", "name": "pm"}},
        "data": {"lane": 1, "wish": "Retry payments", "author": "pm", "branch": "relay/1-retry"},
    }
    views = Views(Database(None))
    projector.project_all(views.database, iter([compose(EMPTY, [old], None)]))
    [entry], prompt = views.events(), Story(views, None, 1, 1).whole()["prompt"]
    views.database.close()
    assert (entry["version"], narrate(entry)) == (2, "pm added: Retry payments")
    assert (prompt["text"], prompt["follows"]) == ("Retry payments", None)


def test_views_of_older_shapes_are_not_used_again():
    events = digest(json.dumps(shapes.read_record(), sort_keys=True).encode())[:12]
    assert (VERSIONS["timeline"], events) == (4, "df3cebd9bf9e"), "raise the timeline's version, and note both"
