"""A disk that is soon full. It is mounted in a namespace of its own, which needs no root."""

import ctypes
import os
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from tests.support.forking import Forked

MEGABYTES = 12


@contextmanager
def small_disk(project):
    """Put the state of each `relay` that the project spawns on it, and give that folder as this process sees it."""
    project.home.mkdir()
    line = f"mount -t tmpfs -o size={MEGABYTES}m tmpfs {project.home} && echo mounted && exec cat"
    command = [shutil.which("unshare") or "false", "--map-root-user", "--mount", "sh", "-c", line]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this machine allows no private mounts")
        project.start = partial(Forked, preparations=[partial(_join, holder.pid)])
        yield Path(f"/proc/{holder.pid}/root{project.home}")


def _join(pid):
    folder = Path.cwd()
    for kind in ("user", "mnt"):
        with Path(f"/proc/{pid}/ns/{kind}").open() as namespace:
            if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0):
                raise OSError(ctypes.get_errno(), "setns")
    os.chdir(folder)
