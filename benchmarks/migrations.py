"""Misses and false alarms of the irreversible-change check on real migrations, beside a keyword search.

Usage: python benchmarks/migrations.py [DOWNLOAD_FOLDER]

migrations.csv holds model-made labels. The files stay in their packages, which pip, npm and apt-get fetch.
"""

import csv
import io
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from relay_events.checks.irreversible.scan import scan
from relay_events.diff import FileChange

LABELS = Path(__file__).with_suffix(".csv")
KEYWORDS = re.compile(rb"drop[ _]?(table|column)|remove_?(column|field)|delete(model|_all| from|\()|truncate", re.I)


def fetch(registry: str, package: str, version: str, downloads: Path) -> Path:
    folder = downloads / re.sub(r"\W", "_", f"{package}-{version}")
    folder.mkdir(parents=True, exist_ok=True)
    commands = {
        "pypi": ["pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", f"{package}=={version}"],
        "npm": ["npm", "pack", "--silent", f"{package}@{version}"],
        "debian": ["apt-get", "download", "-qq", f"{package}={version}"],
    }
    if not any(folder.iterdir()):
        subprocess.run(commands[registry], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return next(folder.iterdir())


def extract(archive: Path, paths: set[str]) -> dict[str, bytes]:
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            return {path: wheel.read(path) for path in paths}
    packed = subprocess.check_output(["dpkg-deb", "--fsys-tarfile", archive]) if archive.suffix == ".deb" else None
    with tarfile.open(fileobj=io.BytesIO(packed or archive.read_bytes())) as tar:
        members = ((member.name.removeprefix("./"), member) for member in tar)
        return {path: file.read() for path, member in members if path in paths and (file := tar.extractfile(member))}


def labelled(sample: str, downloads: Path) -> Iterator[tuple[str, bytes, str]]:
    rows = [row for row in csv.DictReader(LABELS.read_text().splitlines()) if row["sample"] == sample]
    for source, group in groupby(rows, key=lambda row: (row["registry"], row["package"], row["version"])):
        labels = {row["path"]: row["label"] for row in group}
        contents = extract(fetch(*source, downloads), set(labels))
        for path, label in labels.items():
            yield path, contents[path], label


def measure(sample: str, downloads: Path) -> bool:
    """Prints the counts, and says whether they meet the aim: no miss, and at most 1 false alarm in 10."""
    total: Counter[str] = Counter()
    wrong: dict[str, Counter[str]] = {"Relay": Counter(), "keywords": Counter()}
    for path, content, label in labelled(sample, downloads):
        total[label] += 1
        flagged = {"Relay": scan([FileChange(path, None, content)]).losses, "keywords": KEYWORDS.search(content)}
        for method, flag in flagged.items():
            if bool(flag) != (label == "destructive"):
                wrong[method][label] += 1
                if method == "Relay":
                    print("false alarm:" if flag else "missed:", path)
    for method, errors in wrong.items():
        print(
            f"{sample}, {method}: missed {errors['destructive']} of {total['destructive']} destructive,"
            f" flagged {errors['harmless']} of {total['harmless']} harmless"
        )
    return wrong["Relay"]["destructive"] == 0 and wrong["Relay"]["harmless"] <= total["harmless"] / 10


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
        met = [measure(sample, folder) for sample in ("tuning", "unseen")]
    sys.exit(0 if all(met) else 1)
