"""Fetches from and pushes to a repository's remotes."""

import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from relay_events.git import history
from relay_events.git.program import Git, GitError, complaint, hide_credentials, operand

NETWORK_SECONDS = 120.0


class Remotes:
    def __init__(self, git: Git, root: Path, common_dir: Path, config: Callable[[], dict[str, str]]) -> None:
        self._git, self._root, self._common_dir, self._config = git, root, common_dir, config
        self._talking = threading.Lock()

    def fetch(self, remote: str, *refspecs: str) -> None:
        """Fetch just these refs."""
        options = ("--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-maintenance")
        self._talk("fetch", options, remote, refspecs)

    def fetch_one(self, remote: str, theirs: str, ours: str) -> str | None:
        """Fetch a ref into one of ours and return its commit, if the remote has that ref."""
        try:
            self.fetch(remote, f"+{theirs}:{ours}")
        except GitError as error:
            if error.code != "no_remote_ref":
                raise
            return None
        return history.resolve(self._git, ours)

    def push(self, remote: str, refspec: str, force_with_lease: str | None = None) -> None:
        """Push one ref. With a lease, only if the remote's ref is at that commit ("" for: is not there)."""
        options = ["--no-follow-tags"]
        if force_with_lease is not None:
            options.append(f"--force-with-lease={refspec.rpartition(':')[2]}:{force_with_lease}")
        self._push_large_files(remote, refspec.partition(":")[0])
        self._talk("push", options, remote, [refspec])

    def delete_branch(self, remote: str, branch: str, tip: str) -> None:
        """Delete the remote's branch, only if it is at that commit."""
        lease = f"--force-with-lease=refs/heads/{branch}:{tip}"
        self._talk("push", ["--no-follow-tags", lease], remote, [f":refs/heads/{branch}"])

    def delete_refs(self, remote: str, folder: str) -> None:
        """Delete all of the remote's refs in a folder of Relay's own, by mirroring an empty one onto it."""
        self._talk("push", ["--no-follow-tags", "--prune"], remote, [f"refs/relay/nothing/*:{folder}/*"])

    def _push_large_files(self, remote: str, commit: str) -> None:
        """LFS uploads them in a hook, and hooks are off. Without them nobody could check the commit out."""
        store = self._common_dir / self._config().get("lfs.storage", "lfs") / "objects"
        if "filter.lfs.clean" in self._config() and any(store.glob("*/*")):
            is_folder = f"remote.{remote}.url" not in self._config() and (self._root / remote).is_dir()
            target = (self._root / remote).resolve().as_uri() if is_folder else remote
            done = self._git.attempt("lfs", "push", operand(target), operand(commit), timeout=NETWORK_SECONDS)
            if done.returncode:
                cause = f"git lfs push {hide_credentials(remote)} failed ({complaint(done)})."
                raise GitError("push_failed", f"{cause} Check git-lfs, and your access to the remote's large files.")

    def _talk(self, verb: str, options: Iterable[str], remote: str, refspecs: Iterable[str]) -> None:
        words = (verb, "--recurse-submodules=no", *options, operand(remote), *map(operand, refspecs))
        with self._talking:  # Both verbs write the remote-tracking refs, and would fail on each other's locks.
            done = self._git.attempt(*words, timeout=NETWORK_SECONDS)
        if done.returncode:
            code = "no_remote_ref" if b"couldn't find remote ref" in done.stderr else f"{verb}_failed"
            cause = f"git {verb} {hide_credentials(remote)} failed ({complaint(done)})."
            raise GitError(code, f"{cause} Check the remote and your access to it.")
