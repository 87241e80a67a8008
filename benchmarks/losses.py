"""Misses and false alarms of the irreversible-change check on the history of public repositories.

    python benchmarks/losses.py CLONES [SAMPLE...]       measure
    python benchmarks/losses.py CLONES --draw OWNER/NAME  print a repository's rows, to be labelled; see also --files

CLONES holds a clone, bare or not, of each GitHub repository in losses.csv, in or under a folder `OWNER+NAME`.
Nothing is checked out. The labels are model-made. A row's `kind` is one of:

- `migration`: a file, judged in the commit that added it;
- `suspect`: a commit that a keyword search picks for what it does outside migrations;
- `file`: a program or script in which a keyword search finds a deletion, judged as if it were new;
- `head`: where the run of ordinary commits ends. Those are all that touch no migration and have no `destructive` row;
- `found`: a commit of that run which the check flagged, and which proved destructive when it was read.

From each repository come a random draw of up to 30 migrations under 2,500 bytes, up to 12 suspects or 5 files, and the
last 150 commits. Each change is judged against its own base.
"""

import argparse
import csv
import random
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from relay_events.checks.irreversible.scan import Loss
from relay_events.diff import FileChange
from relay_events.git.program import GitError
from relay_events.git.repo import Repo
from relay_events.runner.changes.losses import find_losses

LABELS = Path(__file__).with_suffix(".csv")
COMMITS, MIGRATIONS, SUSPECTS, FILES, SHORT = 150, 30, 12, 5, 2500
MIGRATION = re.compile(r"(?i)migrat[^/]*/(.*/)?[^/]*(\d{3}|up\.|migration\.)[^/]*(sql|py|rb|php|[jt]s|exs|go|cs)$")
NOT_FORWARD = re.compile(r"(?i)down\.sql|(^|/)(tests?|spec)/|[._](test|spec|designer)\.")
STORE = (
    r'^resource "[a-z0-9_]*(_bucket|db_instance|rds_cluster|dynamodb_table|_volume|_disk|file_system|_database)"'
    r"|^kind: (PersistentVolumeClaim|StatefulSet)|Type: .?AWS::(RDS::DB(Instance|Cluster)|S3::Bucket|DynamoDB|EFS::F)"
)
WIPE = r"dropdb|DROP (TABLE|DATABASE)|flushall|FLUSHALL|drop_all|db:(reset|drop)|migrate:fresh|down -v|delete pvc"
SEED_WIPE = r"delete_all|destroy_all|deleteMany|truncate"
START_WIPE = r"force: true \}|ddl-auto ?= ?create|py flush|synchronize: true|\.del\(\)|all\(\)\.delete|EnsureDeleted"
RUNS = [f"*.{suffix}" for suffix in ["sh", "py", "rb", "js", "ts", "php", "exs", "cs", "properties", "yml"]]

Row = dict[str, str]


def clone(clones: Path, name: str) -> Repo:
    git_dir = next((clones / name.replace("/", "+")).rglob("HEAD")).parent
    return Repo(git_dir, git_dir, git_dir)


def commits(repo: Repo, *options: str) -> Iterator[tuple[str, list[str]]]:
    """Each commit that has one parent, with the paths that it touches."""
    listing = ["log", "--min-parents=1", "--max-parents=1", "-M100%", "--name-only", "--format=%x01%H"]
    log = subprocess.check_output(["git", "-C", repo.git_dir, *listing, *options], text=True)
    for entry in log.split("\x01")[1:]:
        commit, *paths = filter(None, entry.splitlines())
        yield commit[:12], paths


def draw(repo: Repo) -> Iterator[tuple[str, str, str]]:
    """The kind, commit and path of each row. The check has no say in which are drawn."""
    chance = random.Random(0)
    yield "head", repo.git("rev-parse", "HEAD")[:12], ""
    added = {path: commit for commit, paths in commits(repo, "--diff-filter=A") for path in paths}
    files = [(c, path) for path, c in added.items() if MIGRATION.search(path) and not NOT_FORWARD.search(path)]
    short = [(commit, path) for commit, path in files if int(repo.git("cat-file", "-s", f"{commit}:{path}")) < SHORT]
    yield from (("migration", *file) for file in chance.sample(short, min(MIGRATIONS, len(short))))
    searches = [
        (f"-G{STORE}", "--diff-filter=MD", "--", "*.tf", "*.yaml", "*.yml"),
        (f"-G{WIPE}", "--", "*.sh", "*.yaml", "*.yml", "*Procfile", "*Makefile", "*__init__.py", "*main.py"),
        (f"-G{SEED_WIPE}", "--", "*seed*", "*Seed*"),
    ]
    picked = sorted({commit for search in searches for commit, _ in commits(repo, *search)})
    yield from (("suspect", commit, "") for commit in chance.sample(picked, min(SUSPECTS, len(picked))))


def draw_files(repo: Repo) -> Iterator[tuple[str, str, str]]:
    search = ["git", "-C", str(repo.git_dir), "grep", "-lE", f"{WIPE}|{SEED_WIPE}|{START_WIPE}", "HEAD", "--", *RUNS]
    found = subprocess.run(search, capture_output=True, text=True, check=False).stdout.splitlines()
    paths = [each.removeprefix("HEAD:") for each in found if not re.search(r"(?i)migrat|test|spec|static|public", each)]
    for path in random.Random(0).sample(paths, min(FILES, len(paths))):
        yield "file", repo.git("rev-parse", "HEAD")[:12], path


def changed(repo: Repo, case: Row) -> tuple[str, list[FileChange]]:
    """The base, and what is changed in it."""
    commit, path = case["commit"], case["path"]
    if case["kind"] == "file":
        return commit, [FileChange(path, None, repo.contents(commit).read([path])[path])]
    return f"{commit}^", repo.changes(f"{commit}^", commit)


def cases(repo: Repo, rows: list[Row]) -> Iterator[Row]:
    destructive = {row["commit"] for row in rows if row["label"] == "destructive"}
    for row in rows:
        if row["kind"] != "head":
            yield row
            continue
        for commit, paths in commits(repo, f"-{COMMITS}", row["commit"]):
            if commit not in destructive and not any(map(MIGRATION.search, paths)):
                yield row | {"kind": "ordinary", "commit": commit, "label": "harmless"}


def losses(repo: Repo, case: Row, base: str, changes: list[FileChange]) -> tuple[list[Loss], float]:
    """What the check finds, and how many seconds it takes beyond reading the diff."""
    start = time.perf_counter()
    found = find_losses(repo, base, changes, []).losses
    if case["kind"] == "migration":
        return [loss for loss in found if loss.path == case["path"]], time.perf_counter() - start
    return [loss for loss in found if not MIGRATION.search(loss.path)], time.perf_counter() - start


def measure(clones: Path, sample: str, rows: list[Row]) -> bool:
    """Prints the counts, and says whether they meet the aim."""
    total: Counter[tuple[str, str]] = Counter()
    wrong: Counter[tuple[str, str]] = Counter()
    seconds = []
    for name, group in groupby(rows, key=lambda row: row["repository"]):
        repo = clone(clones, name)
        for case in cases(repo, list(group)):
            try:
                base, changes = changed(repo, case)
            except (GitError, ValueError):
                print(name, case["commit"], "left out: the clone lacks one of its files")
                continue
            found, took = losses(repo, case, base, changes)
            seconds.append(took)
            total[case["kind"], case["label"]] += 1
            if bool(found) != (case["label"] == "destructive"):
                wrong[case["kind"], case["label"]] += 1
                said = f"flagged {found[0].path}:{found[0].line}: {found[0].message}" if found else "missed"
                print(name, case["commit"], case["kind"], said, "" if found else case["path"], flush=True)
    for kind, label in sorted(total):
        verb = "missed" if label == "destructive" else "flagged"
        print(f"{sample}: {kind}, {label}: {verb} {wrong[kind, label]} of {total[kind, label]}")
    print(f"{sample}: median {statistics.median(seconds) * 1000:.0f} ms, slowest {max(seconds):.1f} s")
    aims = {("migration", "harmless"): 1 / 20, ("ordinary", "harmless"): 1 / 100}
    missed = any(label == "destructive" for _, label in wrong)
    return not missed and all(wrong[key] < total[key] * share for key, share in aims.items() if total[key])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("samples", nargs="*")
    parser.add_argument("--draw", metavar="OWNER/NAME")
    parser.add_argument("--files", action="store_true", help="draw rows of the kind `file`")
    given = parser.parse_args()
    if given.draw:
        rows = (draw_files if given.files else draw)(clone(given.clones, given.draw))
        csv.writer(sys.stdout, lineterminator="\n").writerows((given.draw, *row) for row in rows)
        return 0
    labelled = list(csv.DictReader(LABELS.read_text().splitlines()))
    samples = given.samples or dict.fromkeys(row["sample"] for row in labelled)
    met = [measure(given.clones, name, [row for row in labelled if row["sample"] == name]) for name in samples]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
