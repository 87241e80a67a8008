import shutil

import pytest


@pytest.fixture
def only_fakes(tmp_path, clean_machine, monkeypatch):
    """A PATH with git and a shell, and no agent. Call it to add a fake, which leaves the file it returns if started."""
    folder = tmp_path / "bin"
    for name in ("git", "sh"):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))

    def fake(name, script=""):
        (folder / name).write_text(f"#!/bin/sh\n: > '{folder}/{name}.started'\n{script}\n")
        (folder / name).chmod(0o755)
        return folder / f"{name}.started"

    return fake
