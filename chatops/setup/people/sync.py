"""Works out what the files that list people should gain, and writes it when asked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from chatops.setup import toml_file
from chatops.setup.people.sources import Source, Survey, slack_accounts
from owners.directory import Directory, Person
from owners.matching import Addition, ChatAccount, Proposal, propose
from relay_events.bootstrap import Relay
from relay_events.errors import Refused
from relay_events.git.program import hide_credentials
from relay_events.settings import Member, Settings, directory_of
from relay_events.settings_file import FILE_NAME, PEOPLE_FILE, load_settings, parse_people, parse_settings
from relay_events.shared_people import SharedPeople, same_repository
from relay_events.text import toml_value


@dataclass(frozen=True)
class FileProposal:
    """`path` is None for a shared list whose repository is not among the checkouts. `place` names it either way."""

    path: Path | None
    place: str
    proposal: Proposal


def survey(relays: Sequence[Relay], asking: Callable[[str], None]) -> tuple[list[Source], list[FileProposal]]:
    """Make one proposal for each shared list, and one for each project that has none."""
    groups: dict[SharedPeople | Path, list[Relay]] = {}
    for relay in relays:
        groups.setdefault(SharedPeople.of(_own(relay), relay.repo) or relay.checkout, []).append(relay)
    asking("Slack")
    chat, slack = slack_accounts()
    sources, files = [], []
    for target, group in groups.items():
        found = Survey(asking)
        for relay in group:
            found.add_project(relay)
        sources += found.sources
        own = [person for relay in group for person in _own(relay).directory.people]
        if isinstance(target, Path):
            files.append(FileProposal(target / FILE_NAME, str(target / FILE_NAME), _propose(found, chat, own, [])))
        else:
            path, listed = _shared_file(target, relays)
            proposal = _propose(found, chat, list(directory_of(listed).people), own)
            files.append(
                FileProposal(path, str(path or f"{PEOPLE_FILE} in {hide_credentials(target.address)}"), proposal)
            )
    return [*sources, slack], files


def write(files: Sequence[FileProposal]) -> list[Path]:
    """Add what was proposed, and return the files that changed."""
    if absent := [file.place for file in files if file.proposal.additions and file.path is None]:
        cause = f"The people are listed in {absent[0]}, and no checkout of that was given."
        raise Refused("no_checkout", f"{cause} Name its folder too: `relay people sync --write . FOLDER`.")
    changed = [(file.path, file.proposal.additions) for file in files if file.path and file.proposal.additions]
    for path, additions in changed:
        path.touch()
        toml_file.edit(path, dict(_changes(additions)), parse_people if path.name == PEOPLE_FILE else parse_settings)
    return [path for path, _ in changed]


def as_toml(addition: Addition) -> Iterator[str]:
    name = addition.name if addition.name.replace("-", "_").isidentifier() and addition.name.isascii() else None
    yield f"[people.{name or toml_value(addition.name)}]{'' if addition.is_new else '  # gains'}"
    yield from (f"{place[-1]} = {toml_value(value)}" for place, value in _changes([addition]))


def _changes(additions: Sequence[Addition]) -> Iterator[tuple[tuple[str, ...], str | list[str]]]:
    for addition in additions:
        if addition.handles:
            yield ("people", addition.name, "handles"), list(addition.handles)
        if addition.slack:
            yield ("people", addition.name, "slack"), addition.slack


def _propose(found: Survey, chat: list[ChatAccount] | None, listed: list[Person], elsewhere: list[Person]) -> Proposal:
    """A handle that somebody already holds is not reported as unmatched for want of a source."""
    proposal = propose(found.owners, chat, listed, elsewhere, found.teams)
    unheld = Directory([*listed, *elsewhere]).unmapped(remark.handle for remark in found.unmatched)
    proposal.unmatched[:0] = dict.fromkeys(remark for remark in found.unmatched if remark.handle in unheld)
    return proposal


def _shared_file(shared: SharedPeople, relays: Sequence[Relay]) -> tuple[Path | None, dict[str, Member]]:
    for relay in relays:
        remote = _own(relay).land.remote or "origin"
        if same_repository(relay.repo.remote_url(remote) or remote, shared.address):
            path = relay.checkout / PEOPLE_FILE
            return path, parse_people(path.read_bytes()) if path.exists() else {}
    shared.fetch(0)
    if shared.problem:
        raise Refused("bad_settings", shared.problem)
    return None, shared.people() or {}


def _own(relay: Relay) -> Settings:
    """The checkout's file alone, since that is what would be written."""
    return load_settings(relay.checkout / FILE_NAME)
