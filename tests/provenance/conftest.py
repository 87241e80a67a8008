import pytest

from tests.support.landings import Project


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path)
    yield made
    made.database.close()
