"""Brings one project to a team's server: checks that it can come, moves its log, and changes its relay.toml."""

import re
from contextlib import closing, suppress

from chatops.palette import KINDS
from chatops.setup import toml_file
from relay_events.audit import moving
from relay_events.audit.report import Cover
from relay_events.audit.verification import Progress, Verification
from relay_events.bootstrap import Relay
from relay_events.errors import Refused, RelayError
from relay_events.git.base import Base
from relay_events.log.opening import open_journal
from relay_events.runner.leader import has_runner
from relay_events.settings import PROJECT_NAME
from relay_events.settings_file import FILE_NAME, PEOPLE_FILE, load_settings, parse_settings
from relay_events.shared_people import SharedPeople, address_from


class TeamProject:
    """`stores` are the addresses that the team's NATS has, or had until now."""

    def __init__(self, relay: Relay, stores: tuple[str, ...]) -> None:
        self.relay, self.root = relay, relay.checkout
        self._own = own = load_settings(self.root / FILE_NAME)
        if own.store not in ("local", *stores):
            cause = "The log is on another NATS."
            mend = 'Export it there, set store = "local", import it, and run this again.'
            raise Refused("other_store", f"{cause} {mend}")
        self.is_local, self.channel = own.store == "local", own.slack.channel
        # The state folder holds lanes' worktrees, and on NATS it has the project's name.
        folder = relay.folder.name
        self.name = own.project or (folder if re.fullmatch(PROJECT_NAME, folder) else relay.project)
        self.remote = own.land.remote or ("origin" if relay.repo.remote_url("origin") else None)
        self.events = relay.follower.catch_up().position if self.is_local else 0
        self.branch = relay.bases.current.branch if self.is_local else own.base or relay.repo.default_base(self.remote)

    @property
    def address(self) -> str | None:
        return self.remote and (self.relay.repo.remote_url(self.remote) or self.remote)

    @property
    def shared_people(self) -> SharedPeople | None:
        return SharedPeople.of(self._own, self.relay.repo)

    def check(self) -> None:
        """Refuse while a runner has the local log, or where the remote lacks what its lanes stand on."""
        relay = self.relay
        if not self.events:
            return
        if has_runner(relay.app.snapshots, relay.journal, relay.machine, relay.writer):
            raise Refused("running", f"Relay is running in {self.root}. Stop it, and run this again: no lane is lost.")
        if self.remote and not self._own.land.remote:
            pushed, theirs = False, Base(relay.repo, self.branch, self.remote)
            with suppress(Refused):
                pushed = relay.repo.is_ancestor(relay.bases.current.tip(), theirs.tip(fetch=True))
            if not pushed:
                cause = f"Lanes will land on {self.remote}, which lacks commits of {self.branch} in {self.root}."
                raise Refused("not_pushed", f"{cause} Run `git push {self.remote} {self.branch}`, and this again.")

    def join(
        self, store: str, people: tuple[str, str] | None, channel: str | None, progress: Progress
    ) -> Verification | None:
        """Returns what a moved log holds. The old one is closed first, and relay.toml changes last."""
        changes, moved = self._changes(store, people, channel), None
        if not self.is_local:
            self._edit(changes)
            return None
        relay = self.relay
        mend = f"Use the {FILE_NAME} that names it, or finish the move with `relay team init` in {self.root}."
        closed_now = moving.freeze(relay.journal, f"This local log is closed, in favour of the team's NATS. {mend}")
        try:
            if relay.follower.catch_up().seq:
                cover = Cover(self.name, relay.clock(), {kind: look.light for kind, look in KINDS.items()})
                with closing(open_journal(relay.home / self.name, store, self.name)) as target:
                    moved = moving.move(relay.journal, relay.views, target, cover, relay.key, progress)
            self._edit(changes)
        except (RelayError, OSError):
            if closed_now:
                moving.thaw(relay.journal)
            raise
        return moved

    def _changes(self, store: str, people: tuple[str, str] | None, channel: str | None) -> toml_file.Changes:
        own = self._own
        wanted = {
            ("project",): None if own.project else self.name,
            ("store",): None if own.store == store else store,
            ("base",): None if own.base else self.branch,
            ("land", "remote"): None if own.land.remote else self.remote,
            ("slack", "channel"): None if own.slack.channel else channel,
        }
        if people and not own.team.people:
            wanted["team", "people"] = f"{address_from(self.address, people[0])}#{people[1]}".removesuffix("#")
        return {place: value for place, value in wanted.items() if value}

    def _edit(self, changes: toml_file.Changes) -> None:
        if changes:
            toml_file.edit(self.root / FILE_NAME, changes, parse_settings)

    def uncommitted(self) -> list[str]:
        """List Relay's files in the checkout that git has yet to be given."""
        status = self.relay.repo.git.fields("status", "--porcelain", "-z", "--no-renames", "--", FILE_NAME, PEOPLE_FILE)
        return [entry[3:] for entry in status]
