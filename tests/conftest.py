import gc
import os
import sys
from pathlib import Path

import pytest

from tests.support.confined import bare, place, sandboxed  # noqa: F401
from tests.support.forking import Forked
from tests.support.nats import nats_url, store  # noqa: F401
from tests.support.project import Project
from tests.support.repos import NO_SETTINGS
from tests.support.siblings import make  # noqa: F401

KEPT = ("LANG", "LC_ALL", "TMPDIR", "CI", "PYTEST_CURRENT_TEST", "PYTEST_XDIST_WORKER")

# As the `relay` program does, since most tests run its commands in this process.
gc.set_threshold(50_000)


def pytest_collection_finish():
    """What is loaded by now never dies, so it need not be searched for garbage again."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def plain_pytest():
    """A pytest that a test starts gets neither this run's options nor its plugins."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTEST_ADDOPTS", raising=False)
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        yield


@pytest.fixture
def clean_machine(tmp_path, monkeypatch):
    """No credentials, no settings and no agent program of the person who runs the tests."""
    for name in set(os.environ) - set(KEPT):
        monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    (tmp_path / "bin").mkdir()
    path = [tmp_path / "bin", Path(sys.executable).parent, *os.defpath.split(os.pathsep)]
    env = {"HOME": tmp_path / "home", "RELAY_HOME": tmp_path / "state", "PATH": os.pathsep.join(map(str, path))}
    for name, value in {**env, **NO_SETTINGS, "RELAY_DEBUG": 1, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1}.items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture
def project(tmp_path, clean_machine):
    """Relay on the local store. Call `create` first. Where loading matters, set `start` to `installed`."""
    project = Project(tmp_path, start=Forked)
    yield project
    project.close()


@pytest.fixture
def project_on_each_store(project, store):  # noqa: F811
    project.settings["store"] = store
    return project
