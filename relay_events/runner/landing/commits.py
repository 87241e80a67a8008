"""Makes the commit that a lane lands as, and the record of which step wrote each of its lines."""

import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass

from relay_events.aggregates.landing import Car
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.terms import CommitMessage
from relay_events.git.branch import AGENT
from relay_events.git.repo import Repo
from relay_events.log.journal import Journal
from relay_events.policy.pull_request_text import keeping_ci
from relay_events.provenance.footprint import StepRef, footprint
from relay_events.runner.services import CurrentSettings, EvidenceKeeper
from relay_events.secrets.masking import Masker

SUBJECT_WIDTH = 72
LONGEST_SUBJECT = 100
"""For a builder's subject: some projects write longer ones than Relay does."""
_TRAILER = re.compile(r"(?im)^[ \t]*(?=relay-\w+:|(?:signed-off|co-authored|reviewed|acked|tested|approved)-by:)")


@dataclass
class LandingCommits:
    """Writes the commits that lanes land as."""

    repo: Repo
    journal: Journal
    masker: Masker
    settings: CurrentSettings
    evidence: EvidenceKeeper

    def log_head(self) -> str:
        """Name the log's head, by which git history later exposes a log that was rewritten or cut short."""
        journal = self.journal
        head = journal.head()
        return f"{journal.log_id()}:{head.seq}:{head.hash}"

    def landing_commit(
        self, lane: Lane, parent: str, tree: str, log_head: str, reword: Callable[[str], str] = str
    ) -> Car:
        author = self._author(lane)
        people = [f"Co-authored-by: {_printable(by)}" for by in self._co_authors(lane, author)]
        if self._signs_off():
            # Checks of the sign-off compare it with the commit's author.
            author = author or self._own_identity()
            people.append(f"Signed-off-by: {author[0]} <{author[1]}>")
        trailers = "\n".join([*people, f"Relay-Lane: {lane.number}", f"Relay-Log: {log_head}"])
        message = f"{reword(self.masker.mask(describe(lane)))}\n\n{trailers}"
        commit = self.repo.commit(tree, [parent], message, author, sign=True)
        steps = [StepRef(s.number, s.work.commit, s.work.parent, s.work.links, bool(s.by)) for s in lane.build.steps]
        lines = footprint(self.repo.git, parent=parent, commit=commit, steps=steps)
        return Car(
            lane=lane.number, step=len(lane.build.steps), commit=commit, footprint=self.evidence.keep_exactly(lines)
        )

    def lacks_signoff(self, commit: str) -> bool:
        return self._signs_off() and "\nSigned-off-by: " not in self.repo.git("log", "-1", "--format=%B", commit)

    def _signs_off(self) -> bool:
        return self.settings().land.signoff or self.repo.enabled("format.signoff")

    def _co_authors(self, lane: Lane, author: tuple[str, str] | None) -> list[str]:
        """List who wrote a lane that people had a hand in, but for the commit's own author."""
        if not (people := list(dict.fromkeys(by for step in lane.build.steps for by in step.by))):
            return []
        if not lane.revert and any(not step.by for step in lane.build.steps):
            people.append(f"{AGENT} <agent@relay.invalid>")
        own = f"<{author[1] if author else self.repo.user_email()}>".casefold()
        return [by for by in people if not by.casefold().endswith(own)]

    def _author(self, lane: Lane) -> tuple[str, str] | None:
        person = self.settings().directory.get(lane.author)
        email = next((h for h in (person.handles if person else [lane.author]) if "@" in h and h[0] != "@"), None)
        return None if email is None or email == self.repo.user_email() else (lane.author, email)

    def _own_identity(self) -> tuple[str, str]:
        name, _, rest = self.repo.git("var", "GIT_AUTHOR_IDENT").partition(" <")
        return name, rest.partition(">")[0]


def subject(lane: Lane) -> str:
    """Give the builder's subject, else the start of the prompt."""
    if message := _message(lane):
        return _shortened(keeping_ci(message.subject), LONGEST_SUBJECT)
    first = _printable(lane.prompt).strip().partition("\n")[0].strip().rstrip(".")
    return _shortened(first or f"Lane {lane.number}", SUBJECT_WIDTH)


def describe(lane: Lane) -> str:
    """Write a commit's subject and body: the builder's, else from the prompt, the requirements and the answers."""
    title, contract = subject(lane), lane.contract
    if message := _message(lane):
        parts = ["\n".join(map(_wrapped, keeping_ci(message.body).strip().splitlines()))]
    else:
        requirements = [text for text in (contract.requirements if contract else ()) if text != lane.prompt]
        answers = [f"{a.decision} {a.question} {a.text.rstrip('.')} ({a.by})" for a in lane.inputs.answers]
        parts = [lane.prompt if lane.prompt.rstrip(".") != title else "", _list(requirements), _list(answers)]
    body = _printable("\n\n".join(filter(None, parts)))
    # Nobody's words may pass for a trailer, even an indented one, or for the line at which git stops reading a message.
    return _TRAILER.sub("> ", f"{title}\n\n{re.sub(r'(?m)^(?=---|#)', ' ', body)}").rstrip()


def _message(lane: Lane) -> CommitMessage | None:
    message = lane.build.message
    return message if message and _printable(message.subject).strip() else None


def _shortened(text: str, width: int) -> str:
    line = " ".join(_printable(text).split())
    short = textwrap.shorten(line, width, placeholder="…")
    return short if short != "…" else f"{line[: width - 1]}…"


def _wrapped(line: str) -> str:
    """Wrap a paragraph that came as one line. What the builder wrapped or indented itself stays as it is."""
    if len(line) <= LONGEST_SUBJECT or line[0].isspace():
        return line
    indent = "  " if line.startswith(("- ", "* ")) else ""
    return textwrap.fill(line, SUBJECT_WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def _list(items: list[str]) -> str:
    return "\n".join(textwrap.fill(item, SUBJECT_WIDTH, initial_indent="- ", subsequent_indent="  ") for item in items)


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)
