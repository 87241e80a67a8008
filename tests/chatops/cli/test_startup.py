import os
import subprocess
import sys

import pytest

from tests.support import repos
from tests.support.project import ask, installed


def test_no_pydantic_plugin_is_loaded(project, tmp_path):
    plugin = {
        "spy.py": "raise SystemExit('The plugin was loaded.')",
        "spy-1.dist-info/METADATA": "Name: spy\nVersion: 1\n",
        "spy-1.dist-info/entry_points.txt": "[pydantic]\nspy = spy:plugin\n",
    }
    repos.write(tmp_path / "site", plugin)
    env = {"PYTHONPATH": str(tmp_path / "site")}
    elsewhere = [sys.executable, "-c", "import pydantic; pydantic.TypeAdapter(int)"]
    assert "was loaded" in subprocess.run(elsewhere, env=env, capture_output=True, text=True, check=False).stderr
    project.start = installed
    assert project.create().spawn("hand", env=env).wait(90) == 0


@pytest.mark.parametrize("given", [None, "their-plugin"])
def test_the_projects_tests_keep_their_own_setting_for_plugins(monkeypatch, given):
    monkeypatch.delenv("PYDANTIC_DISABLE_PLUGINS", raising=False)
    script = (
        "from chatops.cli.startup import prepare; prepare(); from relay_events.sandbox.environment import inherited;"
        "print(inherited(model_keys=False).get('PYDANTIC_DISABLE_PLUGINS'))"
    )
    env = os.environ | ({"PYDANTIC_DISABLE_PLUGINS": given} if given else {})
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == f"{given}\n"


def test_a_hand_with_a_card_loads_nothing_of_the_write_side(project):
    project.create().script("Paint", plan=[ask("Which colour?", "Red", "Blue")])
    project.run("Paint it", code=3)
    script = "import sys; from chatops.cli.main import main; main(['hand']); print(*sys.modules)"
    said = subprocess.check_output([sys.executable, "-c", script], cwd=project.root, text=True)
    assert "Which colour?" in said
    assert not {"eventsourcing", "relay_events.aggregates.lane", "relay_events.aggregates.decision"} & {*said.split()}
