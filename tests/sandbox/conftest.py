"""Here each promise of the sandbox is tried under both bubblewrap and podman."""

import pytest

from tests.support.confined import make_place
from tests.support.containers import podman  # noqa: F401


@pytest.fixture(params=["required", "container"], ids=["bubblewrap", "podman"])
def each_sandbox(request, tmp_path, monkeypatch):
    return make_place(request, tmp_path, monkeypatch, request.param)


@pytest.fixture(params=["required", "container", "off"], ids=["bubblewrap", "podman", "bare"])
def anywhere(request, tmp_path, monkeypatch):
    return make_place(request, tmp_path, monkeypatch, request.param)
