import shlex
import sys

from relay_events import extras

PYTHON = shlex.quote(sys.executable)


def test_a_missing_extra_names_the_installer_that_relays_python_has(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: name == "pip")
    assert f"`{PYTHON} -m pip install 'relay-events[charts]'`" in extras.not_installed("charts")
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert f"`uv pip install --python {PYTHON} 'relay-events[charts]'`" in extras.not_installed("charts")
