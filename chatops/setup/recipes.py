"""How each kind of project is set up and tested."""

import re
from collections.abc import Iterator

from chatops.setup.javascript import javascript
from chatops.setup.python import python
from chatops.setup.repo_facts import Recipe, RepoFacts


def recipes(survey: RepoFacts) -> list[Recipe]:
    """All that fit, the likeliest first. Projects of every kind keep a package.json or a few Python scripts."""
    found = (find(survey) for find in (_ruby, _php, python, javascript, _make))
    fitting = [*_compiled(survey), *filter(None, found)]
    if not survey.has("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini"):
        fitting.sort(key=lambda recipe: recipe.name.startswith("Python"))
    return fitting


def _compiled(survey: RepoFacts) -> Iterator[Recipe]:
    if survey.has("go.mod") and survey.on_path("gotestsum"):
        yield Recipe("Go", "gotestsum --junitfile {junit_dir}/all.xml -- ./...", "go mod download")
    elif survey.has("go.mod"):
        yield Recipe("Go", "go test -v ./...", "go mod download", names_tests=True)
    if survey.has("Cargo.toml"):
        yield Recipe("Rust", "cargo test --workspace --no-fail-fast", "cargo fetch", names_tests=True)
    if survey.has("pom.xml"):
        mvn = "./mvnw" if survey.has("mvnw") else "mvn"
        yield Recipe("Maven", _gathering(f"{mvn} --batch-mode -Dmaven.test.failure.ignore test", "surefire-reports"))
    if survey.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
        gradle = "./gradlew" if survey.has("gradlew") else "gradle"
        yield Recipe("Gradle", _gathering(f"{gradle} --no-daemon --continue test", "test-results"))


def _gathering(test: str, folder: str) -> str:
    """For tools that keep their reports to themselves."""
    return f"{test}; status=$?; find . -path '*/{folder}/*.xml' -exec cp {{}} {{junit_dir}} ';'; exit $status"


def _ruby(survey: RepoFacts) -> Recipe | None:
    gems = survey.text("Gemfile") + survey.text("Gemfile.lock")
    if not survey.has("Gemfile"):
        return None
    if survey.matching("*_spec.rb"):
        report = " --format progress --format RspecJunitFormatter --out {junit_dir}/all.xml"
        test = f"rspec --no-fail-fast{report if 'rspec_junit_formatter' in gems else ''}"
    elif survey.matching("*_test.rb", "test_*.rb"):
        test = "rails test" if survey.has("bin/rails") else "rake test"
    else:
        return None
    return Recipe("Ruby", f"BUNDLE_PATH=vendor/bundle bundle exec {test}", "BUNDLE_PATH=vendor/bundle bundle install")


def _php(survey: RepoFacts) -> Recipe | None:
    manifest = survey.text("composer.json")
    if not (runner := "pest" if "pestphp" in manifest else "phpunit" if "phpunit" in manifest else None):
        return None
    return Recipe("PHP", f"vendor/bin/{runner} --log-junit {{junit_dir}}/all.xml", "composer install --no-interaction")


def _make(survey: RepoFacts) -> Recipe | None:
    rules = "\n".join(survey.text(name) for name in ("GNUmakefile", "Makefile", "makefile"))
    target = next((name for name in ("test", "check") if re.search(rf"^{name} *:(?!=)", rules, re.MULTILINE)), None)
    return Recipe("make", f"make --keep-going {target}") if target else None
