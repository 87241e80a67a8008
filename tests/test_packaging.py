"""What people install: the wheel, and the dependencies that it declares."""

import ast
import re
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import repos

ROOT = Path(__file__).parents[1]
PACKAGES = ("relay_events", "chatops", "owners")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
IMPORTED_EXTRAS = [line for extra in ("charts", "speech") for line in PROJECT["optional-dependencies"][extra]]


def sources():
    return repos.git(ROOT, "ls-files", "-z", *PACKAGES).split("\0")[:-1]


def imported(tree):
    """No expression holds an import, and most nodes are expressions."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]
        elif not isinstance(node, ast.expr):
            yield from imported(node)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    [built] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path_factory.mktemp("dist")), versions=["standard"])
    with zipfile.ZipFile(built) as archive:
        yield archive


def test_the_wheel_holds_every_module_prompt_template_and_static_file(wheel):
    names = set(wheel.namelist())
    assert {".py", ".md", ".html", ".css", ".js"} <= {Path(name).suffix for name in names}
    assert set(sources()) - names == set()


def test_the_wheel_lands_a_lane_away_from_the_checkout(wheel, project, tmp_path):
    wheel.extractall(installed := tmp_path / "installed")
    [entry_points] = installed.glob("*.dist-info/entry_points.txt")
    module, function = re.search(r"^relay = (.+):(.+)$", entry_points.read_text(), re.MULTILINE).groups()
    # Without `site`, the dependencies are found but the editable install of the checkout is not.
    path = [str(installed), sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
    start = f"import sys; sys.path += {path!r}; from {module} import {function}; sys.exit({function}())"

    project.create()
    command = [sys.executable, "-IS", "-c", start, "run", "Add a flag"]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert project.landed("lane1.txt") == "Add a flag"
    for template in (ROOT / "chatops/setup/templates").iterdir():
        assert template.resolve().is_relative_to(ROOT / "deploy")
        assert (installed / template.relative_to(ROOT)).read_bytes() == template.read_bytes()


def test_the_dependencies_are_exactly_what_the_source_imports():
    code = [path for path in sources() if path.endswith(".py") and not path.startswith("chatops/demo/sample/")]
    trees = (ast.parse((ROOT / path).read_bytes()) for path in code)
    outside = {name for tree in trees for name in imported(tree)} - {*PACKAGES, *sys.stdlib_module_names}
    providers = packages_distributions()
    declared = {canonicalize_name(Requirement(line).name) for line in PROJECT["dependencies"] + IMPORTED_EXTRAS}
    assert {canonicalize_name(providers[name][0]) for name in outside} == declared


def test_every_dependency_is_pinned_within_its_bounds():
    lines = (line.partition("==") for line in (ROOT / "constraints.txt").read_text().splitlines())
    pins = {canonicalize_name(name): version for name, _, version in lines}
    for needed in map(Requirement, PROJECT["dependencies"] + IMPORTED_EXTRAS + PROJECT["optional-dependencies"]["dev"]):
        assert pins[canonicalize_name(needed.name)] in needed.specifier, needed
