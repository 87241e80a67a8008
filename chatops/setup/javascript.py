"""How a JavaScript project or workspace is tested."""

import re
from pathlib import PurePosixPath

from chatops.setup.repo_facts import Recipe, RepoFacts
from owners.patterns import matches

_INSTALLS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
    "npm-shrinkwrap.json": "npm ci",
    "pnpm-workspace.yaml": "pnpm install --no-lockfile",
}
_EVERY_PACKAGE = {
    "npm": "npm run test --workspaces --if-present",
    "pnpm": "pnpm --recursive --no-bail run test",
    "yarn": "yarn workspaces run test",
    "berry": "yarn workspaces foreach --all run test",
    "bun": "bun run --filter '*' test",
}
_FANS_OUT = re.compile(r"--workspaces\b| -ws\b|\bpnpm\b.* (?:-r|--recursive)\b|\byarn workspaces\b")
# Without the file's path, two tests of one name would count as one, and an old failure would hide a new one.
_JEST_REPORT = "JEST_JUNIT_OUTPUT_DIR={junit_dir} JEST_JUNIT_CLASSNAME={filepath} JEST_JUNIT_UNIQUE_OUTPUT_NAME=true"
_NODE_REPORTERS = "--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit"


def javascript(survey: RepoFacts) -> Recipe | None:
    setup = install(survey)
    manager, script, inner = setup.split()[0], _test_script(survey, "package.json"), _package_scripts(survey)
    # Each npm on the way to the runner takes one `--`.
    dashes = " --" if manager == "npm" else ""
    if script is None and inner:
        test, many = _EVERY_PACKAGE["berry" if "--immutable" in setup else manager], True
    elif script is None:
        return None
    else:
        test, many = f"{manager} run test", bool(inner and _FANS_OUT.search(_last(script)))
        if many and _last(script).split()[0] == "npm":
            dashes += " --"
        elif many and manager == "pnpm":
            test = f"npm_config_bail=false pnpm_config_bail=false {test}"
    runners = {_runner(each) for each in (inner if many else [script or ""])}
    runner = runners.pop() if len(runners) == 1 else None
    before, options = _reporting(survey, runner, many)
    test = " ".join(filter(None, (before, "CI=true", test + (dashes if options else ""), options)))
    advice = "Add the package jest-junit for that, then run `relay init --force`." if runner == "jest" else None
    told = bool(before or "report" in options or runner == "tap")
    return Recipe(f"JavaScript with {manager}", test, setup, None if told else advice, names_tests=told)


def install(survey: RepoFacts) -> str:
    line = next((line for lock, line in _INSTALLS.items() if survey.has(lock)), "npm install --no-package-lock")
    if line.startswith("yarn") and "__metadata:" in survey.text("yarn.lock")[:500]:
        return "yarn install --immutable"
    return f"{line} --prefer-offline --no-audit --no-fund" if line.startswith("npm") else line


def scripts(survey: RepoFacts, path: str = "package.json") -> dict[str, str]:
    return {name: text for name, text in survey.table(path, "scripts").items() if isinstance(text, str)}


def _reporting(survey: RepoFacts, runner: str | None, many: bool) -> tuple[str, str]:
    """The variables and options with which a runner names each test, and goes on past a failure.

    The packages of a workspace would overwrite each other's report, so they print their results instead.
    """
    match runner:
        case "vitest" if many:
            return "", "--bail=0 --reporter=tap-flat"
        case "vitest":
            return "", "--reporter=default --reporter=junit --outputFile.junit={junit_dir}/all.xml --bail=0"
        case "jest" if '"jest-junit"' in survey.text("package.json"):
            return _JEST_REPORT, "--reporters=default --reporters=jest-junit --bail=0"
        case "jest":
            return "", "--bail=0 --verbose"
        case "mocha":
            # Before version 6, Mocha refuses `--no-bail`.
            settings = map(survey.text, survey.matching("package.json", ".mocharc*", "mocha.opts"))
            bails = any(re.search(r"\bbail\b| -b\b", text) for text in settings)
            return "", "--no-bail --reporter=tap" if bails else "--reporter=tap"
        case "node" if many:
            return "NODE_OPTIONS=--test-reporter=tap", ""
        case "node":
            return f'NODE_OPTIONS="{_NODE_REPORTERS} --test-reporter-destination="{{junit_dir}}/all.xml', ""
    return "", ""


def _runner(script: str) -> str | None:
    """Further arguments go to a script's last command."""
    words = [PurePosixPath(word).name.removeprefix("_") for word in _last(script).split()]
    if "node" in words and "--test" in words:
        return None if "--test-reporter" in script else "node"
    return "tap" if "tape" in words else next((name for name in ("vitest", "jest", "mocha") if name in words), None)


def _last(script: str) -> str:
    return re.split(r"[;&|]", script)[-1]


def _test_script(survey: RepoFacts, path: str) -> str | None:
    script = scripts(survey, path).get("test")
    return None if not script or "no test specified" in script else script


def _package_scripts(survey: RepoFacts) -> list[str]:
    """The test scripts of a workspace's packages."""
    listed = survey.table("package.json").get("workspaces")
    listed = listed.get("packages") if isinstance(listed, dict) else listed
    patterns = re.findall(r"""^ *- *["']?([^\s"'#]+)""", survey.text("pnpm-workspace.yaml"), re.MULTILINE)
    patterns += [each for each in listed if isinstance(each, str)] if isinstance(listed, list) else []
    globs = [f"/{pattern.removeprefix('./').strip('/')}/package.json" for pattern in patterns]
    paths = (path for path in survey.matching("*/package.json") if matches(globs, path))
    return [script for path in paths if (script := _test_script(survey, path))]
