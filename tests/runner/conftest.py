import pytest

from tests.support.bench import Bench
from tests.support.tools import require


@pytest.fixture
def bench(project):
    return Bench(project)


@pytest.fixture(params=["required", "off"], ids=["sandboxed", "bare"])
def either_bench(request, bench, tmp_path):
    if request.param == "required":
        (tmp_path / "bin/bwrap").symlink_to(require("bwrap"))
    bench.project.settings["sandbox"] = request.param
    return bench
