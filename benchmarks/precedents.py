"""Measures which precedents a task gets, with real commits standing in for decisions and tasks.

python -m benchmarks.precedents [--decisions N] [--show] REPOSITORY REPOSITORY...

In each repository, N commits are the decisions, and the 100 after them the tasks. A precedent counts as related if
both commits changed the same file, other than one that a tenth of all commits change. The other repositories' tasks
should get none. With --show, each task is listed with its precedents.
"""

import argparse
import re
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from relay_events.git.program import Git
from relay_events.projections.memory import Memory
from tests.support.decided import application, decide

TASKS = 100
ROUTINE = re.compile(r"(?i)\b(bump|deps|release|changelog|translat\w+|upgrade|version)\b")


class Commit(NamedTuple):
    subject: str
    body: str
    files: set[str]


def commits(repository: Path, count: int) -> list[Commit]:
    """The newest that are no routine upkeep, oldest first, without their prefixes, numbers and trailers."""
    log = Git(repository)(
        "log", "--no-merges", "--no-renames", f"-{6 * count}", "--name-only", "--format=%x01%s%x02%b%x02"
    )
    found = [
        Commit(
            re.sub(r"^\w+(\(.*?\))?!?: |\(#\d+\)", "", subject).strip(),
            re.sub(r"(?im)^[\w-]+-by:.*", "", body).strip().partition("\n\n")[0],
            set(files.split()),
        )
        for subject, body, files in (each.split("\x02") for each in log.split("\x01")[1:])
        if not ROUTINE.search(subject)
    ]
    found = [each for each in found if each.subject][:count]
    changes = Counter(path for each in found for path in each.files)
    busy = {path for path, times in changes.items() if times > len(found) / 10}
    return [each._replace(files=each.files - busy) for each in reversed(found)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--decisions", type=int, default=200)
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    histories = {path: commits(path, options.decisions + TASKS) for path in options.repositories}
    for path, history in histories.items():
        with TemporaryDirectory() as folder, application(Path(folder)) as app:
            decided = {decide(app, each.subject, "Yes", "No", why=each.body): each for each in history[:-TASKS]}
            app.follower.catch_up()
            memory, pairs = Memory(app.views.database), list[tuple[Commit, Commit]]()
            for task in history[-TASKS:]:
                pairs += [(task, decided[row["id"]]) for row in memory.bearing_on(f"{task.subject}\n{task.body}", 5)]
            foreign = [task for other, each in histories.items() if other != path for task in each[-TASKS:]]
            noise = sum(bool(memory.bearing_on(f"{task.subject}\n{task.body}", 5)) for task in foreign)
        for task, precedent in pairs if options.show else ():
            print(f"  {task.subject}  <-  {precedent.subject}")
        related = sum(bool(task.files & precedent.files) for task, precedent in pairs)
        chance = [bool(task.files & each.files) for task in history[-TASKS:] for each in decided.values()]
        print(
            f"{path}: {len({id(task) for task, _ in pairs})} of {TASKS} tasks got {len(pairs)} precedents, {related} "
            f"related (by chance {sum(chance) / len(chance):.0%}); {noise} of {len(foreign)} foreign tasks got one",
            flush=True,
        )


if __name__ == "__main__":
    main()
