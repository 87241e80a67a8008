import pytest

from tests.support.formats.archive import kept_logs, unpack


@pytest.fixture
def bundle(project):
    """The newest kept log as a bundle, beside its repository. tests/support/formats/sample.py tells its story."""
    return unpack(kept_logs()[-1], project, restore=False)


@pytest.fixture
def shop(project, bundle):
    """The project with that log in its store."""
    project.relay("audit", "import", bundle)
    return project
