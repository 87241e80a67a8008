"""Counts the commits of real repositories that the check for secrets would have sent back.

python -m benchmarks.leaks [--commits N] [--show] REPOSITORY...

Each commit is judged as a lane on its parent. With --show, each one is listed with its first finding.
"""

import argparse
from pathlib import Path

from relay_events.git.program import Git, GitError
from relay_events.git.repo import Repo
from relay_events.secrets.commits import Scanner
from relay_events.secrets.masking import Masker

# A .env of the kind that developers have, so that known values are measured as well as shapes.
KNOWN = {
    "POSTGRES_PASSWORD": "database",
    "REDIS_PASSWORD": "notifications",
    "ADMIN_PASSWORD": "administrator",
    "PARTITION_KEY": "created_at",
    "SESSION_COOKIE": "session_id",
    "SECRET_KEY": "change-me-in-production",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=1000)
    parser.add_argument("--show", action="store_true")
    options, masker = parser.parse_args(), Masker.from_environment(KNOWN)
    for path in options.repositories:
        git_dir = Path(Git(path)("rev-parse", "--absolute-git-dir"))
        repo, judged, stopped = Repo(path, git_dir, git_dir), 0, 0
        history = repo.git("log", "--no-merges", "--min-parents=1", f"-{options.commits}", "--format=%H %P")
        for commit, parent in map(str.split, history.splitlines()):
            try:
                leaks = Scanner(repo, masker, parent).leaks(repo.changes(parent, commit))
            except (GitError, ValueError):
                continue  # A partial clone lacks one of its files.
            judged, stopped = judged + 1, stopped + bool(leaks)
            if leaks and options.show:
                print(f"  {commit[:10]} {leaks[0].path}:{leaks[0].line} {leaks[0].kind}")
        print(f"{path}: {stopped} of {judged} commits sent back", flush=True)


if __name__ == "__main__":
    main()
