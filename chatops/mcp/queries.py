"""What the reading tools return, kept small enough for a model's context."""

import os
from collections.abc import Sequence
from pathlib import Path

from chatops import qualified
from chatops.ownership import owners_of
from relay_events import overview
from relay_events.bootstrap import Relay
from relay_events.errors import Refused
from relay_events.projections.shapes import Json

MOST_LANES, MOST_DECISIONS, LONGEST_PROMPT = 100, 20, 300
_OF_A_LANE = ("lane", "state", "stage", "branch", "commit", "reason", "author", "after", "after_elsewhere")


def why(relay: Relay, path: str, line: int, rev: str | None) -> Json:
    return relay.explainer.why(_from_root(relay, path), range(line, line + 1), rev)[0]


def owners(relay: Relay, names: Sequence[str]) -> Json:
    codeowners, directory = relay.bases.codeowners(), relay.settings().directory
    return {"paths": [owners_of(relay.repo.root, _from_root(relay, name), codeowners, directory) for name in names]}


def lanes(relay: Relay, search: str | None) -> Json:
    rows: list[Json] = [dict(row) for row in reversed(relay.views.lanes(search))]
    listed = [
        {**{name: row[name] for name in _OF_A_LANE}, "prompt": row["prompt"][:LONGEST_PROMPT]}
        for row in rows[:MOST_LANES]
    ]
    return {"lanes": listed, "left_out": len(rows) - len(listed)}


def decisions(relay: Relay, names_in: overview.NamesIn, search: str | None) -> Json:
    seen = overview.around(relay.siblings, names_in)
    found = [qualified.decided(seen.away(each), row) for each, row in seen.decisions(search, MOST_DECISIONS + 1)]
    unread = {"unread": [each.sentence for each in seen.unread]} if seen.unread else {}
    return {"decisions": found[:MOST_DECISIONS], "more": len(found) > MOST_DECISIONS, **unread}


def _from_root(relay: Relay, name: str) -> str:
    root = relay.repo.root
    path = Path(os.path.normpath(root / name))
    if "\0" in name or not path.is_relative_to(root):
        raise Refused("bad_path", f"{name} is outside this repository. Give a path from its root.")
    return path.relative_to(root).as_posix()
