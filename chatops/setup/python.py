"""How a Python project is tested."""

import re
import shlex
import tomllib
from typing import Any

from chatops.setup.survey import Recipe, Survey

_PYTEST = "pytest -q --junitxml={junit_dir}/all.xml"
_SETTINGS = ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "pytest.ini")
_PYTEST_NEEDED = re.compile(r"pytest(?![\w.])")
_FOR_TESTS = re.compile(r"requirements([-_./](base|dev\w*|test\w*))?\.txt|(dev|tests?)[-_/]requirements\.txt")


def python(survey: Survey) -> Recipe | None:
    tests = survey.matching("test_*.py", "*_test.py", "tests.py")
    requirements = _requirements(survey)
    names_pytest = any("pytest" in survey.text(path) for path in (*_SETTINGS, *requirements))
    if not (tests or names_pytest):
        return None
    if survey.has("uv.lock"):
        place = _declared(survey)
        run = "uv run --no-sync" if place is not None else "uv run --no-sync --with pytest"
        return Recipe("Python with uv", f"{run} python -m {_PYTEST}", f"uv sync --frozen {place or ''}".strip())
    if survey.has("poetry.lock") or "[tool.poetry" in survey.text("pyproject.toml"):
        setup = "env -u VIRTUAL_ENV POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction"
        runner = _PYTEST if names_pytest else _unittest(tests)
        return Recipe("Python with Poetry", f".venv/bin/python -m {runner}", setup)

    # An editable install points at the person's checkout, so the worktree's own code must come first.
    own_code = "PYTHONPATH=src:." if any(path.startswith("src/") for path in survey.files) else "PYTHONPATH=."
    plain = not names_pytest and all("unittest" in survey.text(path) for path in tests[:50])
    for folder in (survey.root / ".venv", survey.root / "venv"):
        if (has_pytest := (folder / "bin/pytest").exists()) or (plain and (folder / "bin/python").exists()):
            test = (
                f"{own_code} {shlex.quote(str(folder / 'bin/python'))} -m {_PYTEST if has_pytest else _unittest(tests)}"
            )
            advice = (
                f"The tests borrow this checkout's {folder.name}: its path is yours alone, and lanes cannot add to it."
            )
            return Recipe(f"Python in {folder.name}", test, advice=advice)
    if survey.on_path("pytest"):
        return Recipe("Python with pytest", f"{own_code} {_PYTEST}")
    packages = [f"-r {shlex.quote(path)}" for path in requirements]
    if survey.has("setup.py") or "project" in _pyproject(survey):
        kind, _, name = (_declared(survey) or "").partition(" ")
        packages.append(f"-e '.[{name}]'" if kind == "--extra" else "-e .")
        # Only a recent pip reads dependency groups itself.
        group = _table(_pyproject(survey), "dependency-groups").get(name if kind == "--group" else "dev")
        if kind != "--extra" and isinstance(group, list):
            packages += [shlex.quote(needed) for needed in group if isinstance(needed, str)]
    if plain and not packages:
        return Recipe("Python with unittest", f"{own_code} python3 -m {_unittest(tests)}")
    setup = f"python3 -m venv .venv && .venv/bin/pip install -q {' '.join([*packages, 'pytest'])}"
    return Recipe("Python with pip", f"{own_code} .venv/bin/python -m {_PYTEST}", setup)


def _requirements(survey: Survey) -> list[str]:
    """Not those for docs or linters, which would slow every lane's set-up. Those for development often hold both."""
    paths = [path for path in sorted(survey.files) if _FOR_TESTS.fullmatch(path)]
    return [path for path in paths if "dev" not in path] if any("test" in path for path in paths) else paths


def _unittest(tests: list[str]) -> str:
    return "unittest discover -s tests" if all(path.startswith("tests/") for path in tests) else "unittest discover"


def _declared(survey: Survey) -> str | None:
    """The option of `uv sync` that installs pytest: empty if none is needed, and None if none does."""
    whole = _pyproject(survey)
    project = _table(whole, "project")
    places = {"": [project.get("dependencies"), _table(whole, "dependency-groups").get("dev")]}
    places[""].append(_table(_table(whole, "tool"), "uv").get("dev-dependencies"))
    places |= {f"--group {name}": needs for name, needs in _table(whole, "dependency-groups").items()}
    places |= {f"--extra {name}": needs for name, needs in _table(project, "optional-dependencies").items()}
    usable = (option for option in places if re.fullmatch(r"(--\w+ [\w.-]+)?", option))
    return next((option for option in usable if _PYTEST_NEEDED.search(str(places[option]))), None)


def _pyproject(survey: Survey) -> dict[str, Any]:
    try:
        return tomllib.loads(survey.text("pyproject.toml"))
    except tomllib.TOMLDecodeError:
        return {}


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    return table if isinstance(table := parent.get(key), dict) else {}
