"""Whole lanes with `sandbox = "container"`, on real podman, in images that have no Python."""

import json
import os

from relay_events.pictures import picture_format
from tests.e2e.test_app import model, score_of
from tests.support import repos
from tests.support.containers import BARE_IMAGE, IMAGE, LIMITS, podman  # noqa: F401
from tests.support.model_server import ModelServer
from tests.support.tools import require

FILE = ".devcontainer/devcontainer.json"
REPORT = {"verdict": "pass", "summary": "Done.", "scorecard": [{"requirement": 1, "met": True, "evidence": "Read."}]}
AGENT = f"cat > /dev/null; echo lane > ops/flavour; echo '{json.dumps(REPORT)}'"


def test_the_image_is_built_from_the_base_and_nothing_in_its_file_reaches_the_machine(project, podman, monkeypatch):  # noqa: F811
    monkeypatch.setenv("PATH", f"{podman.bin}:{os.environ['PATH']}")
    ran, secret = project.stage / "ran", project.stage / "scripts.json"
    keys = {
        "build": {"dockerfile": "../ops/image", "context": "..", "args": {"FROM": BARE_IMAGE}},
        "containerEnv": {"GREETING": "hello ${containerEnv:FROM_IMAGE}"},
        "initializeCommand": f"touch {ran}",
        "runArgs": [f"--volume={secret}:/secret"],
    }
    files = {FILE: json.dumps(keys), "ops/image": "ARG FROM\nFROM $FROM\nCOPY ops/flavour /\n"}
    test = 'grep base /flavour && [ "$GREETING" = "hello yes" ] && [ ! -e /secret ] && echo "1 passed"'
    agent = {"use": "command", "command": ["/bin/ash", "-c", AGENT]}
    project.create(
        files | {"ops/flavour": "base\n"},
        sandbox="container",
        container=LIMITS,
        checks={"test": test},
        agents={"default": agent},
    )
    repos.write(project.root, {"ops/flavour": "uncommitted\n"})
    said = " ".join(project.relay("doctor", code=None).out.split())
    assert f"podman confines agents and the project's commands in the image of the base's {FILE}" in said
    assert "does not use these keys" in said and "initializeCommand, runArgs" in said
    assert "the image lacks git, which the agent needs" in said
    assert "The tests pass on the base" in said and not ran.exists()

    project.git("checkout", ".")
    # The lane changes a file of the image. Its tests pass, so they ran in the base's, and a person must see it.
    assert "Waits for a review" in " ".join(project.run("Change the flavour", code=3).out.split())

    repos.commit(project.root, {FILE: '{"dockerComposeFile": "compose.yml"}'})
    assert "uses Docker Compose" in " ".join(project.relay("doctor", code=1).out.split())


def test_claude_builds_in_the_image_and_reviews_with_a_browser_beside_it(project, podman, tmp_path):  # noqa: F811
    with ModelServer(model, tmp_path / "home") as models:
        checks = {"app": "exec httpd -f -p 127.0.0.1:$PORT", "browser": str(require("chromium"))}
        checks["test"] = '[ "$FROM_IMAGE" ] && ! command -v python3 && echo "1 passed"'
        project.create(
            sandbox="container",
            container={"image": IMAGE, **LIMITS},
            agents=None,
            access={"hosts": []},
            checks=checks,
        )
        settings = (project.root / "relay.toml").read_text() + models.settings("default", "claude")
        repos.commit(project.root, {"relay.toml": settings})
        env = models.environment()
        process = project.spawn("run", "Add a Pay button", env=env | {"PATH": f"{podman.bin}:{env['PATH']}"})
        assert process.wait(280) == 0, process.err.read_text() + process.out.read_text()
    score = score_of(project)
    [picture] = map(project.open().journal.evidence.get, score["pictures"])
    assert "Paid 42" in score["evidence"] and picture_format(picture) == "png"
    assert project.states() == ["landed"] and podman.containers() == []
