"""What can be checked without a container engine or a running systemd."""

import json
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml

from tests.support.project import RELAY
from tests.support.tools import require

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


@pytest.mark.parametrize("unit", sorted((DEPLOY / "systemd").iterdir()), ids=lambda path: path.name)
def test_systemd_has_nothing_to_say_about_a_unit(unit, tmp_path):
    if not (analyse := shutil.which("systemd-analyze")):
        pytest.skip("this machine has no systemd")
    text = unit.read_text().replace("/opt/relay/bin/relay", str(RELAY))
    (tmp_path / unit.name).write_text(text.replace("/usr/sbin/nats-server", str(require("nats-server"))))
    done = subprocess.run([analyse, "verify", tmp_path / unit.name], capture_output=True, text=True)
    assert (done.returncode, [line for line in done.stderr.splitlines() if unit.name in line]) == (0, [])


def started_commands():
    units = "".join(path.read_text() for path in sorted((DEPLOY / "systemd").iterdir()))
    yield from (line.split() for line in re.findall(r"^ExecStart=/opt/relay/bin/relay (.*)", units, re.M))
    yield json.loads(re.search(r"^CMD (.*)", (DEPLOY / "Dockerfile").read_text(), re.M)[1])
    yield yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]["worker"]["command"]


@pytest.mark.parametrize("command", list(started_commands()), ids=" ".join)
def test_relay_understands_each_command_that_is_started(project, command):
    assert "is not in a git checkout" in project.relay(*command, cwd=project.stage, code=2).err


def test_the_image_gets_all_that_the_wheel_is_built_from():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = {"pyproject.toml", settings["project"]["readme"]}
    needed |= set(settings["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"])
    assert needed <= set(re.findall(r"^!(.*)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.M))
