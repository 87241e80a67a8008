"""Keeps the text of encrypted files, which agents and tests can read in a worktree, off the log and the base."""

from collections.abc import Callable, Sequence
from pathlib import Path

from relay_events.agents.protocol import AgentRequest, InvalidReport, Report
from relay_events.aggregates.terms import Finding
from relay_events.diff import FileChange
from relay_events.git import filters
from relay_events.git.repo import Repo
from relay_events.git.worktree import Worktree
from relay_events.secrets.masking import Masker


def learn(repo: Repo, masker: Masker, folder: Path, written: Callable[[], list[str]] | None = None) -> None:
    """Have output masked for the encrypted files of a worktree, also for those that a builder has `written`."""
    if filters.can_decrypt(repo) and (commit := (tree := Worktree(repo, folder)).commit()):
        names = written() if written and tree.is_sound() else ()
        masker.learn_encrypted(tree.surveyor.secret_lines(commit, names))


def keys_for(repo: Repo, request: AgentRequest, folder: Path) -> tuple[Path, ...]:
    """Give git-crypt's keys only to a reviewer that needs them, to see what an encrypted file said before."""
    keys = repo.git_dir / "git-crypt"
    head = Worktree(repo, folder).commit() if request.stage == "review" and keys.is_dir() else None
    changes = repo.changes(request.base, head) if head else ()
    return (keys,) if any((change.before or b"").startswith(b"\0GITCRYPT\0") for change in changes) else ()


def refuse_quotes(masker: Masker, request: AgentRequest, report: Report) -> None:
    """Refuse a report that quotes an encrypted file. A mask would change its meaning, so the agent rewords it."""
    said = report.model_dump_json(exclude={"summary", "notes"})
    quoted = (*filter(filters.is_telling, masker.encrypted_in(said)), *masker.encrypted_values_in(said))
    if any(text not in request.model_dump_json() for text in quoted):
        raise InvalidReport("the report quotes an encrypted file. Name the file and the line, without its text")


def clear_findings(repo: Repo, tree: str, changes: Sequence[FileChange]) -> tuple[Finding, ...]:
    names = filters.stored_in_clear(repo, tree, [change.path for change in changes if change.after])
    message = "{} is to be encrypted, and the lane has it in the clear. Keep the file: Relay will commit it again."
    return tuple(Finding(code="FAIL_SECRET", message=message.format(name), path=name) for name in names)
