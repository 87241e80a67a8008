import subprocess
import sys

from tests.support import repos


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
    assert project.create().spawn("hand", env=env).wait(90) == 0


def test_the_rest_of_pydantics_loader_is_still_there():
    script = "from chatops.cli.startup import hasten; hasten(); from pydantic.plugin._loader import entry_points"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
