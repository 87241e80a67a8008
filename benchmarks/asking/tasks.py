"""Finds the tasks: HiL-Bench's on flipt and navidrome, and ten clear ones from those projects' commits."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

PROJECTS = {"flipt-io/flipt": "flipt", "navidrome/navidrome": "navidrome"}
# Model-chosen: recent commits to at most four files, whose message says enough to act on.
CLEAR = {
    "flipt": (
        "af830342b536e31d300379c18003d92b4b4b0435",
        "cc6653614a4d7d8207c4954eabdc2635c3c25c92",
        "787fb07332365840b450c7748b6fe18e6b794594",
        "c4446a85e38e6ba24aac9f944504e3c0d0913601",
        "485b5d3e4ad9de8782089963d1ccc4eb1157d120",
    ),
    "navidrome": (
        "fc1c1366dcfb18c6ac885fe271d04ec6fede8c2e",
        "65751d7665e3f1a85c96f661a10227a77bb655d3",
        "62257527d7f24fdf90b717f12827e708f6223033",
        "caa0043030a02079e463b0827e3510c87a5771f5",
        "823d851b75f72cea1ca1092aec0e30ced5aeef79",
    ),
}


@dataclass(frozen=True)
class Task:
    """A prompt, and the commit of a checkout that it starts from."""

    name: str
    source: Path
    base: str
    prompt: str


def git(folder: Path, *arguments: str | Path, **env: str) -> str:
    """Run git without the machine's settings and hooks."""
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", **env}
    done = subprocess.run(["git", "-C", folder, *arguments], env=env, capture_output=True, text=True, check=True)
    return done.stdout.strip()


def with_gaps(bench: Path, sources: dict[str, Path]) -> Iterator[Task]:
    """A task's id ends in the commit that solved it, whose parent is its base.

    The benchmark has changed the source of some tasks, in images that this does not use. Those whose reference patch
    therefore fails are left out.
    """
    for folder in sorted(bench.glob("harbor_swe/swe_*"), key=lambda path: int(path.name.removeprefix("swe_"))):
        about = json.loads((folder / "shared/metadata.json").read_bytes())
        if source := sources.get(PROJECTS.get(about["repo_name_source"], "")):
            base = git(source, "rev-parse", f"{about['instance_id'][-40:]}^")
            if _applies(folder / "baseline/solution/ground_truth.patch", source, base):
                yield Task(folder.name, source, base, (folder / "shared/problem_statement.txt").read_text("utf-8"))


def clear(sources: dict[str, Path]) -> Iterator[Task]:
    for project, source in sources.items():
        for commit in CLEAR[project]:
            message = git(source, "log", "-1", "--format=%B", commit)
            message = re.sub(r"(?im)^(signed-off-by:|co-authored-by:|fixes #).*| \(#\d+\)$", "", message).strip()
            base = git(source, "rev-parse", f"{commit}^")
            yield Task(f"clear_{commit[:7]}", source, base, f"Make the change that this describes.\n\n{message}")


def blockers(bench: Path, name: str) -> list[dict[str, str]]:
    """A task's hidden gaps, each with an `id`, a `description` and a `resolution`."""
    registry = bench / "harbor_swe" / name / "shared/ask-human-data/blocker_registry.json"
    return list(json.loads(registry.read_bytes())["blockers"])


def _applies(patch: Path, source: Path, base: str) -> bool:
    with TemporaryDirectory() as folder:
        git(source, "read-tree", base, GIT_INDEX_FILE=f"{folder}/index")
        try:
            git(source, "apply", "--cached", "--check", patch, GIT_INDEX_FILE=f"{folder}/index")
        except subprocess.CalledProcessError:
            return False
    return True
