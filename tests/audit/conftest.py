import shutil

import pytest

from tests.support.formats.archive import kept_logs, unpack


@pytest.fixture
def bundle(project):
    """A kept log from before signing, beside its repository. formats/sample.py tells its story, up to `elsewhere`."""
    return unpack(kept_logs()[1], project, restore=False)


@pytest.fixture(scope="session")
def imported(tmp_path_factory):
    """Where the first test that imports the bundle leaves a copy of its store for the others."""
    return tmp_path_factory.mktemp("imported") / "store"


@pytest.fixture
def shop(project, bundle, imported):
    """The project with that log in its store."""
    store = project.home / project.settings["project"]
    if imported.exists():
        shutil.copytree(imported, store)
    else:
        project.relay("audit", "import", bundle)
        shutil.copytree(store, imported)
    return project
