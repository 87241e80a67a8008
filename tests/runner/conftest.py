import pytest

from tests.support.bench import Bench
from tests.support.tools import require


@pytest.fixture
def bench(project):
    return Bench(project)


@pytest.fixture
def sandboxed_bench(bench, tmp_path):
    (tmp_path / "bin/bwrap").symlink_to(require("bwrap"))
    bench.project.settings["sandbox"] = "required"
    return bench


@pytest.fixture(params=["sandboxed_bench", "bench"], ids=["sandboxed", "bare"])
def either_bench(request):
    return request.getfixturevalue(request.param)
