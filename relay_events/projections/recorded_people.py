"""Reads the people out of the project's snapshot. It loads no aggregate, so that a query starts fast."""

import json
from typing import cast

from relay_events.projections.database import Database
from relay_events.projections.shapes import Json

_PROJECT = "FROM states WHERE stream = 'project:this'"


def changed_at(database: Database) -> int | None:
    """Where on the log the project itself last changed."""
    return cast(int | None, database.value(f"SELECT position {_PROJECT}"))


def read(database: Database) -> tuple[Json | None, Json]:
    """The people that a runner last recorded, if one has, and those whom an admin has let in."""
    found = database.value(f"SELECT json_extract(state, '$.settings.people', '$.admitted') {_PROJECT}")
    recorded, admitted = json.loads(found) if found else (None, None)
    return recorded, admitted or {}
