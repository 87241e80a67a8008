"""How each kind of project is set up and tested."""

import re

from chatops.setup.javascript import javascript
from chatops.setup.python import python
from chatops.setup.repo_facts import Recipe, RepoFacts


def recipes(survey: RepoFacts) -> list[Recipe]:
    """All that fit, the likeliest first. Projects of every kind keep a package.json or a few Python scripts."""
    found = (find(survey) for find in (_go, _rust, _maven, _gradle, _ruby, _php, python, javascript, _make))
    fitting = [recipe for recipe in found if recipe]
    if not survey.has("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini"):
        fitting.sort(key=lambda recipe: recipe.name.startswith("Python"))
    return fitting


def _go(survey: RepoFacts) -> Recipe | None:
    if not survey.has("go.mod"):
        return None
    if survey.on_path("gotestsum"):
        return Recipe("Go", "gotestsum --junitfile {junit_dir}/all.xml -- ./...", "go mod download")
    return Recipe("Go", "go test -v ./...", "go mod download", names_tests=True)


def _rust(survey: RepoFacts) -> Recipe | None:
    if not survey.has("Cargo.toml"):
        return None
    return Recipe("Rust", "cargo test --workspace --no-fail-fast", "cargo fetch", names_tests=True)


def _maven(survey: RepoFacts) -> Recipe | None:
    if not survey.has("pom.xml"):
        return None
    program = "./mvnw" if survey.has("mvnw") else "mvn"
    return Recipe("Maven", _gathering(f"{program} --batch-mode -Dmaven.test.failure.ignore test", "surefire-reports"))


def _gradle(survey: RepoFacts) -> Recipe | None:
    if not survey.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
        return None
    program = "./gradlew" if survey.has("gradlew") else "gradle"
    return Recipe("Gradle", _gathering(f"{program} --no-daemon --continue test", "test-results"))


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
