"""How a Python project is tested."""

import configparser
import re
import shlex
from contextlib import suppress
from functools import partial

from chatops.setup.repo_facts import Recipe, RepoFacts

# The last two outweigh a `-x` in the project's settings, and a test file that cannot be imported.
_PYTEST = "pytest -q --junitxml={junit_dir}/all.xml --maxfail=0 --continue-on-collection-errors"
_WITH_PIP = "python3 -m venv .venv && .venv/bin/pip install -q"
_WITH_UV = "uv venv -q .venv && uv pip install -q --python .venv"
_PYPROJECT = "pyproject.toml"
_SETTINGS = (_PYPROJECT, "setup.cfg", "setup.py", "tox.ini", "pytest.ini")
_PYTEST_NEEDED = re.compile(r"pytest(?![\w.])")
_FOR_TESTS = re.compile(r"requirements([-_./](base|dev\w*|test\w*))?\.txt|(dev|tests?)[-_/]requirements\.txt")


def python(survey: RepoFacts) -> Recipe | None:
    tests = survey.matching("test_*.py", "*_test.py", "tests.py")
    requirements = _requirements(survey)
    names_pytest = any("pytest" in survey.text(path) for path in (*_SETTINGS, *requirements))
    if not (tests or names_pytest):
        return None
    # pytest collects no tests.py, and runs Django's tests only with a plug-in.
    django = survey.has("manage.py") and "django" in survey.text("manage.py") and not names_pytest
    plain = not names_pytest and all("unittest" in survey.text(path) for path in tests[:50])
    start = " -s tests" if all(path.startswith("tests/") for path in tests) else ""
    own = "manage.py test --noinput -v 2" if django else f"-m unittest discover{start} -v"
    runner = own if django or (plain and not survey.matching("test_*.py", "*_test.py")) else f"-m {_PYTEST}"
    recipe = partial(Recipe, names_tests=True)
    if survey.has("uv.lock"):
        place = _declared(survey)
        run = "uv run --no-sync" if place is not None or runner == own else "uv run --no-sync --with pytest"
        return recipe("Python with uv", f"{run} python {runner}", f"uv sync --frozen {place or ''}".strip())
    if survey.has("poetry.lock") or "[tool.poetry" in survey.text(_PYPROJECT):
        setup = "env -u VIRTUAL_ENV POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction"
        return recipe("Python with Poetry", f".venv/bin/python {runner if names_pytest else own}", setup)

    own_code = f"PYTHONPATH={':'.join([*_code_folders(survey), '.'])}"
    packages = _packages(survey, requirements)
    # An install builds or generates these in the checkout. A version can be copied, but code must be the lane's own.
    built = _installable(survey) and any(path.endswith((".so", "_pb2.py")) for path in survey.ignored)
    versions = tuple(path for path in survey.ignored if re.search(r"/\w*version\w*\.py$", path))
    # What the person has installed would hide a lane's change to the declared packages.
    borrows = not built and not _declares_packages(survey, requirements)
    for folder in survey.environments if borrows else ():
        if (has_pytest := (folder / "bin/pytest").exists()) or plain or django:
            test = f"{own_code} {shlex.quote(str(folder / 'bin/python'))} {runner if has_pytest else own}"
            advice = (
                f"The project declares no packages, so the tests borrow this checkout's {folder.name}, whose path is "
                "yours alone. Once it declares some, run `relay init --force`."
            )
            return recipe(f"Python in {folder.name}", test, advice=advice, copied=versions)
    if borrows and survey.on_path("pytest") and runner != own:
        return recipe("Python with pytest", f"{own_code} {_PYTEST}", copied=versions)
    if plain and not packages:
        return recipe("Python with unittest", f"{own_code} python3 {own}")
    setup = " ".join([_WITH_UV if survey.on_path("uv") else _WITH_PIP, *packages, "pytest"])
    return recipe("Python with pip", f"{own_code} .venv/bin/python {runner}", setup)


def _code_folders(survey: RepoFacts) -> list[str]:
    """`src`, and the folders that setuptools or Poetry is told to take packages from."""
    settings = "\n".join(map(survey.text, _SETTINGS))
    told = re.findall(
        r"""(?:\b(?:where|from) *=|find_packages\(|(?:""|'') *[=:]|^\s+=)[ \["']*([\w/-]+)""", settings, re.M
    )
    return [name for name in dict.fromkeys(["src", *told]) if any(path.startswith(f"{name}/") for path in survey.files)]


def _packages(survey: RepoFacts, requirements: list[str]) -> list[str]:
    """What pip must install for the tests."""
    packages = [f"-r {shlex.quote(path)}" for path in requirements]
    if not _installable(survey):
        return packages
    kind, _, name = (_declared(survey) or "").partition(" ")
    extras = _tox_extras(survey) or ([name] if kind == "--extra" else _setuptools_extras(survey))
    packages.append(f"-e '.[{','.join(extras)}]'" if extras else "-e .")
    # Only a recent pip reads dependency groups itself.
    group = survey.table(_PYPROJECT, "dependency-groups").get(name if kind == "--group" else "dev")
    if kind != "--extra" and isinstance(group, list):
        packages += [shlex.quote(needed) for needed in group if isinstance(needed, str)]
    return packages


def _tox_extras(survey: RepoFacts) -> list[str]:
    """Those that every one of tox's environments gets."""
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        settings.read_string(survey.text("tox.ini"))
    listed = map(str.strip, re.split(r"[,\n]", settings.get("testenv", "extras", fallback="")))
    return [name for name in listed if re.fullmatch(r"[\w.-]+", name)]


def _setuptools_extras(survey: RepoFacts) -> list[str]:
    text = (survey.text("setup.py") + survey.text("setup.cfg")).partition("extras_require")[2]
    return [name for name in ("test", "tests", "testing", "dev") if re.search(rf"""\b{name}["']? *[:=]""", text)][:1]


def _declares_packages(survey: RepoFacts, requirements: list[str]) -> bool:
    """Others than pytest."""
    table = partial(survey.table, _PYPROJECT)
    lists = [table("project").get("dependencies"), *table("project", "optional-dependencies").values()]
    lists += [*table("dependency-groups").values(), *(survey.text(path).splitlines() for path in requirements)]
    needs = (str(need).strip() for each in lists if isinstance(each, list) for need in each)
    in_setup = re.search("install_requires|extras_require", survey.text("setup.py") + survey.text("setup.cfg"))
    return bool(in_setup) or any(not re.match(r"#|$|pytest(?![\w.-])", need) for need in needs)


def _installable(survey: RepoFacts) -> bool:
    return survey.has("setup.py") or "project" in survey.table(_PYPROJECT)


def _requirements(survey: RepoFacts) -> list[str]:
    """Not those for docs or linters, which would slow every lane's set-up. Those for development often hold both."""
    paths = [path for path in sorted(survey.files) if _FOR_TESTS.fullmatch(path)]
    return [path for path in paths if "dev" not in path] if any("test" in path for path in paths) else paths


def _declared(survey: RepoFacts) -> str | None:
    """The option of `uv sync` that installs pytest: empty if none is needed, and None if none does."""
    table = partial(survey.table, _PYPROJECT)
    places = {"": [table("project").get("dependencies"), table("dependency-groups").get("dev")]}
    places[""].append(table("tool", "uv").get("dev-dependencies"))
    places |= {f"--group {name}": needs for name, needs in table("dependency-groups").items()}
    places |= {f"--extra {name}": needs for name, needs in table("project", "optional-dependencies").items()}
    usable = (option for option in places if re.fullmatch(r"(--\w+ [\w.-]+)?", option))
    return next((option for option in usable if _PYTEST_NEEDED.search(str(places[option]))), None)
