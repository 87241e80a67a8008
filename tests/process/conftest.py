import pytest

from tests.support.confined import make_place


@pytest.fixture(params=["required", "off"], ids=["sandboxed", "bare"])
def place(request, tmp_path, monkeypatch):
    return make_place(tmp_path, monkeypatch, request.param)


@pytest.fixture
def sandboxed(tmp_path, monkeypatch):
    return make_place(tmp_path, monkeypatch, "required")


@pytest.fixture
def bare(tmp_path, monkeypatch):
    return make_place(tmp_path, monkeypatch, "off")
