"""A kept log from before signing, and its repository. formats/sample.py tells its story, up to `elsewhere`."""

import os
import shutil
from unittest import mock

import pytest

from tests.support import repos
from tests.support.formats.archive import extract, kept_logs, unpack
from tests.support.project import Project

LOG = kept_logs()[1]


@pytest.fixture(scope="session")
def restored(tmp_path_factory):
    """Reading builds indexes, so a copy of the store is put by before any test reads it."""
    folder = tmp_path_factory.mktemp("restored")
    project = Project(folder)
    env = {"HOME": str(folder), "RELAY_HOME": str(project.home), "PATH": os.defpath, **repos.NO_SETTINGS}
    with mock.patch.dict(os.environ, env, clear=True):
        unpack(LOG, project)
    shutil.copytree(project.home / project.settings["project"], folder / "untouched")
    return project


@pytest.fixture
def kept(restored, clean_machine, monkeypatch):
    """The project with that log in its store. Tests share it, so they only read."""
    monkeypatch.setenv("RELAY_HOME", str(restored.home))
    return restored


@pytest.fixture
def exported(tmp_path):
    """The log as a bundle, with no repository."""
    return extract(LOG, tmp_path / "bundle")


@pytest.fixture
def bundle(project):
    """The log as a bundle. `project` has its repository, and an empty store."""
    return unpack(LOG, project, restore=False)


@pytest.fixture
def shop(project, bundle, restored):
    """A copy of `kept`, for a test that changes it."""
    shutil.copytree(restored.home.with_name("untouched"), project.home / project.settings["project"])
    return project
