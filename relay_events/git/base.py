"""The branch that lanes land on. It moves only forward, and only from the tip that was tested."""

import re
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Literal

from relay_events.errors import Refused
from relay_events.git.checkout import CheckoutBlocked, checkouts_of
from relay_events.git.program import GitError, hide_credentials
from relay_events.git.recovery import moving_alone, watchdog
from relay_events.git.refs import base_ref
from relay_events.git.repo import Repo

_NOT_THE_COMMITS = (
    "protected branch|through a pull request|not allowed to push|code freeze|cannot lock ref|unpacker error"
    "|(for|under|in|scheduled) maintenance( |[.,!]( |$))|read.only (mode|repository|file system|access)"
    "|failed to (update ref|lock)|currently checked out|internal (server )?error"
)


@dataclass(frozen=True)
class Move:
    """How an attempt to move the base ended.

    Stale: the base is elsewhere, so this move can never happen. Waiting: try the same move again later.

    Refused: the remote objects to what is in these commits.
    """

    outcome: Literal["moved", "stale", "waiting", "refused"]
    reason: str | None = None


def refusal(message: str, branch: str) -> str | None:
    """The remote's words, if a failed push was refused for its commits. A closed branch or a fault is not that."""
    rejected = re.search(r"! \[remote rejected\] \S+ -> \S+ \((.*?)\) error: failed to push", message)
    if rejected is None:
        return None
    said = re.search(r"remote: (.*) To \S", message[: rejected.start()])
    words = " ".join(f"{said[1].replace('remote:', '') if said else ''} ({rejected[1]})".split())
    closed = (
        rf"\b(branch|repository|{re.escape(branch)})\W+(is |are )?(\w+ )?(protected|frozen|locked|archived|read.only)"
    )
    return None if re.search(f"{closed}|{_NOT_THE_COMMITS}", words, re.IGNORECASE) else f"It said: {words[-4000:]}"


@dataclass(frozen=True)
class Base:
    """A local branch, or with `remote` that remote's branch; the person's own branch is then left alone."""

    repo: Repo
    branch: str
    remote: str | None

    @property
    def ref(self) -> str:
        return base_ref(self.branch, self.remote)

    def tip(self, fetch: bool = False) -> str:
        """The base's commit. A remote is asked when told to, or when its branch has never been fetched."""
        tip = None if self.remote and fetch else self.repo.resolve(self.ref)
        if tip is None and self.remote:
            tip = self.repo.remotes.fetch_one(self.remote, f"refs/heads/{self.branch}", self.ref)
        if tip is None:
            where = f"on {hide_credentials(self.remote)}. Push it" if self.remote else "here. Commit to it"
            raise Refused("no_base", f"There is no branch {self.branch} {where}, or set `base` in relay.toml.")
        return tip

    def contains(self, commit: str) -> bool:
        """Whether a commit is on the base, as last fetched."""
        return self.repo.resolve(commit) is not None and self.repo.is_ancestor(commit, self.tip())

    def obstacle(self, old: str, new: str, *, quick: bool = False) -> str | None:
        """What in the person's checkouts keeps the base from moving, as a sentence.

        `quick` finds their work in the edited files. What only git can tell, `move` still finds, and harms nothing.
        """
        if self.remote:
            return None
        try:
            with moving_alone(self.repo):
                for checkout in checkouts_of(self.repo, self.branch):
                    checkout.rehearse(old, new, quick=quick)
        except CheckoutBlocked as obstacle:
            return obstacle.message
        return None

    def move(self, old: str, new: str) -> Move:
        """Move the base from `old` to `new`. Calling it again, as after a crash, finishes the same move."""
        if not self.repo.is_ancestor(old, new):
            raise Refused("not_forward", f"{new[:12]} does not follow {old[:12]}, and the base only moves forward.")
        with moving_alone(self.repo):
            trouble = None
            try:
                if self.remote:
                    # The lease only adds a condition to this fast-forward: a remote that was rewound refuses it.
                    self.repo.remotes.push(self.remote, f"{new}:refs/heads/{self.branch}", force_with_lease=old)
                else:
                    self._move_here(old, new)
            except GitError as error:
                trouble = error.message
            except OSError as error:
                trouble = f"Relay could not move {self.branch}: {error}."
            return self._read_back(old, new, trouble)

    def _read_back(self, old: str, new: str, trouble: str | None) -> Move:
        """The ref says what happened, whatever the command reported."""
        try:
            tip = self.tip(fetch=True)
        except (GitError, Refused) as error:
            return Move("waiting", trouble or error.message)
        if tip == new or self.repo.is_ancestor(new, tip):
            return Move("moved")
        if tip == old and trouble and (words := refusal(trouble, self.branch)):
            return Move("refused", words)
        if tip == old:
            return Move("waiting", trouble or f"{self.branch} was put back to {old[:12]}. Find out by what.")
        return Move("stale", f"{self.branch} has moved from {old[:12]} to {tip[:12]}.")

    def _move_here(self, old: str, new: str) -> None:
        checkouts = checkouts_of(self.repo, self.branch)
        with ExitStack() as held:
            if checkouts:
                held.enter_context(watchdog(self.repo))
            for checkout in checkouts:
                held.enter_context(checkout.locked())
            if self.repo.resolve(self.ref) != old:
                return
            # Only now can the person no longer switch branches.
            if [now.folder for now in checkouts_of(self.repo, self.branch)] != [then.folder for then in checkouts]:
                raise CheckoutBlocked(f"A checkout was switching to or from {self.branch}. Relay will try again.")
            for checkout in checkouts:
                checkout.advance(self.branch, old, new)
            self.repo.git("update-ref", "-m", "relay: land", self.ref, new, old)
            for checkout in checkouts:
                checkout.commit()
