"""Reads from the base how a project wants work done: its guidance for agents, and the style of its commits."""

import posixpath
import re
from collections.abc import Iterable
from functools import lru_cache

from relay_events.agents.protocol import Spec
from relay_events.agents.registry import GUIDANCE_FILES
from relay_events.aggregates.lane import Lane
from relay_events.checks.claims.paths import is_borrowed
from relay_events.git import history
from relay_events.git.repo import Repo
from relay_events.text import decode

LARGEST_PART = 400_000
MOST_GUIDES = 30
SEARCHED_COMMITS, SHOWN_COMMITS, SHOWN_BODIES, LONGEST_MESSAGE = 60, 8, 2, 400
_TRAILERS = re.compile(r"^(?:Relay-\w+|[\w-]+-by|Change-Id): .*\n?", re.MULTILINE | re.IGNORECASE)


def text_of(repo: Repo, commit: str, path: str) -> str | None:
    try:
        return decode(repo.read(commit, path) or b"")[:LARGEST_PART]
    except UnicodeError:
        return None


@lru_cache(maxsize=64)
def guidance_in(repo: Repo, commit: str, folder: str = "") -> str | None:
    """Join a folder's guidance files. One that only links to another, or repeats it, adds nothing."""
    files = repo.outline(commit).names
    paths = (posixpath.join(folder, name) for name in GUIDANCE_FILES)
    texts = filter(None, (text_of(repo, commit, path) for path in paths if path in files))
    own = (text for text in texts if text.strip().lstrip("@").removeprefix("./") not in GUIDANCE_FILES)
    return "\n\n".join(dict.fromkeys(own)) or None


def nested_guidance(repo: Repo, commit: str, lane: Lane) -> tuple[list[Spec], list[str]]:
    """Read the guidance of the folders that the lane concerns, outer ones first, and name the other such files."""
    files = _nested_guides(repo, commit)
    concerned = [f"{posixpath.normpath(path)}/" for path in _concerned(lane)] if files else []
    planned = tuple(f"{posixpath.normpath(path)}/" for path in (lane.contract.paths if lane.contract else ()))

    def applies(folder: str) -> bool:
        return f"{folder}/".startswith(planned) or any(path.startswith(f"{folder}/") for path in concerned)

    folders = sorted(filter(applies, set(map(posixpath.dirname, files))), key=lambda each: (each.count("/"), each))
    given = folders[:MOST_GUIDES]
    guides = [Spec(path=f"{folder}/", text=text) for folder in given if (text := guidance_in(repo, commit, folder))]
    return guides, [path for path in files if posixpath.dirname(path) not in given and not is_borrowed(path)]


@lru_cache(maxsize=8)
def _nested_guides(repo: Repo, commit: str) -> tuple[str, ...]:
    endings = tuple(f"/{name}" for name in GUIDANCE_FILES)
    return tuple(path for path in repo.files(commit) if path.endswith(endings))


def _concerned(lane: Lane) -> Iterable[str]:
    """List the paths that are planned, changed or found at fault, and whatever people's words may name as one."""
    yield from lane.contract.paths if lane.contract else ()
    yield from lane.paths
    yield from (finding.path for finding in lane.inputs.feedback if finding.path)
    yield from re.findall(r"[\w.@-]+/[\w./@-]*", "\n".join((lane.prompt, *lane.added_texts)))


@lru_cache(maxsize=8)
def recent_commits(repo: Repo, commit: str) -> tuple[str, ...]:
    """Give the newest messages, the first few with their bodies. People's set the style, where there are any."""
    ids = repo.git("rev-list", "--no-merges", f"--max-count={SEARCHED_COMMITS}", commit, "--").split()
    found = [each for each in history.commits(repo.git, ids) if "[bot]" not in each.author]
    by_people = [each for each in found if not history.lanes_named(each.message)]
    messages = [_TRAILERS.sub("", each.message).strip() for each in (by_people or found)[:SHOWN_COMMITS]]
    whole = [text for text in messages if "\n" in text][:SHOWN_BODIES]
    return tuple((text if text in whole else text.partition("\n")[0])[:LONGEST_MESSAGE] for text in messages)
