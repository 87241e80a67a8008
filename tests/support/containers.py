"""Real podman with a storage of its own, and images made from this machine's programs, as tests have no registry."""

import io
import os
import re
import resource
import shlex
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from relay_events.sandbox import scratch
from relay_events.sandbox.container.devcontainer import Recipe
from relay_events.sandbox.container.lending import own_python
from relay_events.sandbox.container.plan import Plan
from relay_events.settings import ContainerTable
from tests.support.tools import require

IMAGE, BARE_IMAGE = "localhost/tools", "localhost/busybox"
"""Neither has Python. The bare one has no C library either."""
LIMITS = {"memory_gb": "off", "cpus": "off"} if os.getuid() else {}
"""Without root, podman can set none on many machines."""
_SETTINGS = """
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
tmp_dir = "{folder}/tmp"
[containers]
netns = "host"
default_ulimits = ["nofile={files}:{files}", "nproc=4096:4096"]
"""
_STORAGE = (
    '[storage]\ndriver = "vfs"\ngraphroot = "{0}/graph"\nrootless_storage_path = "{0}/graph"\nrunroot = "{0}/run"\n'
)


@dataclass
class Podman:
    folder: Path
    runc: Path

    @property
    def bin(self):
        """Put this first on PATH."""
        return self.folder / "bin"

    def __call__(self, *words, stdin=b""):
        done = subprocess.run([self.bin / "podman", *words], input=stdin, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    def containers(self):
        return self("ps", "--all", "--format={{.Names}}").split()

    def make_image(self, name, *programs):
        busybox, packed = require("busybox"), io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w", dereference=True) as tar:
            tar.add(busybox, "bin/busybox")
            for applet in set(subprocess.check_output([busybox, "--list"], text=True).split()) - {"busybox"}:
                link = tarfile.TarInfo("usr/bin/env" if applet == "env" else f"bin/{applet}")
                link.type, link.linkname = tarfile.SYMTYPE, "/bin/busybox"
                tar.addfile(link)
            listing = subprocess.run(["ldd", busybox, *programs], capture_output=True, text=True).stdout
            for file in {*map(str, programs), *re.findall(r"(/\S+) \(0x", listing)}:
                tar.add(file)
        self("import", "--quiet", "--change=ENV FROM_IMAGE=yes", "-", name, stdin=packed.getvalue())


def plan(image=IMAGE, **table):
    return lambda: Plan(ContainerTable(**LIMITS | table), Recipe(image))


@pytest.fixture(scope="session")
def podman():
    program, runc = require("podman"), require("runc")
    # Podman wants a short path.
    engine = Podman(folder := Path(tempfile.mkdtemp(prefix="podman-", dir="/tmp")), runc)
    files = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], 4096)
    (folder / "containers.conf").write_text(_SETTINGS.format(folder=folder, files=files))
    (folder / "storage.conf").write_text(_STORAGE.format(folder))
    own = {"CONTAINERS_CONF": folder / "containers.conf", "CONTAINERS_STORAGE_CONF": folder / "storage.conf"}
    own |= {"HOME": folder, "XDG_RUNTIME_DIR": folder, "PATH": f"{os.defpath}:/usr/sbin:/sbin"}
    words = shlex.join(["env", *(f"{name}={value}" for name, value in own.items()), str(program)])
    engine.bin.mkdir()
    (engine.bin / "podman").write_text(f'#!/bin/sh\nexec /usr/bin/{words} "$@"\n')
    (engine.bin / "podman").chmod(0o755)
    engine.make_image(BARE_IMAGE)
    # Any real image on glibc has these, and agent programs load them.
    glibc = [own_python().libc / name for name in ("librt.so.1", "libpthread.so.0", "libdl.so.2", "libm.so.6")]
    engine.make_image(IMAGE, *map(require, ("git", "curl", "bash")), *glibc)
    yield engine
    left = engine.containers()
    engine("rmi", "--all", "--force")
    # Without root, podman keeps a process that holds its user namespace. This ends it.
    engine("system", "migrate")
    scratch.remove(folder)
    assert not left, "containers were left behind"
