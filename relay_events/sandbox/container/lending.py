"""Lends programs of this machine to an image that lacks them, read-only: Relay's own Python, and an agent."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from relay_events.sandbox.layout import in_system

OWN = Path("/.relay")
"""Holds all that Relay adds to a container."""
_MOST_INTERPRETERS = 4


@dataclass(frozen=True)
class OwnPython:
    """Starts Relay's Python through this machine's loader and libraries, so that it needs nothing of the image."""

    argv: tuple[str, ...]
    files: tuple[Path, ...]
    loader: Path | None
    libc: Path | None


@cache
def own_python() -> OwnPython:
    program = Path(sys.executable).resolve()
    listing = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    libraries = [Path(name) for name in re.findall(r"=> (/.*) \(0x", listing)]
    loader = next(map(Path, re.findall(r"^\s*(/.*?)(?: => .*)? \(0x", listing, re.M)), None)
    folders = list(dict.fromkeys(each.parent.resolve() for each in libraries))
    installed = {"base": sys.base_prefix, "platbase": sys.base_exec_prefix}
    modules = (Path(sysconfig.get_path(name, vars=installed)).resolve() for name in ("stdlib", "platstdlib"))
    # An extension module, such as that for ctypes, may load libraries from beside the interpreter's own.
    files = [program, *modules, *folders]
    argv = [str(lent(program)), "-IS"]
    if loader:
        files.append(loader.resolve())
        argv[:0] = (str(lent(loader.resolve())), "--library-path", ":".join(str(lent(each)) for each in folders))
    libc = next((each.parent.resolve() for each in libraries if each.name == "libc.so.6"), None)
    return OwnPython(tuple(argv), tuple(dict.fromkeys(files)), loader, libc)


def is_relative(program: str) -> bool:
    """Whether a program is named from the working folder, and so is looked for nowhere else."""
    return "/" in program and not program.startswith("/")


def lent(path: Path) -> Path:
    """Where a container finds a file of this machine's that must not cover the image's own."""
    return OWN / "machine" / path.relative_to("/")


@dataclass
class Loan:
    """Finds a command's program in the image, or else on this machine, and so too the interpreter of a script."""

    in_image: Callable[[str], str | None]
    machines_path: str
    programs: list[Path] = field(default_factory=list)
    """What the image lacks. Outside the system's folders they are shown in their own place, as for any sandbox."""

    def command(self, argv: Sequence[str]) -> list[str]:
        name, *rest = argv
        if is_relative(name):
            return list(argv)
        if found := self.in_image(name):
            return [found, *rest]
        if len(self.programs) > _MOST_INTERPRETERS or not (found := shutil.which(name, path=self.machines_path)):
            raise FileNotFoundError(f"{name} is neither in the project's image nor on this machine")
        real = Path(found).resolve()
        self.programs.append(real if in_system(real) and in_system(Path(found)) else Path(found).absolute())
        inside = str(lent(real) if in_system(real) else self.programs[-1])
        return self.command([*interpreter, inside, *rest]) if (interpreter := _interpreter(real)) else [inside, *rest]

    def mounts(self) -> Iterator[tuple[Path, Path]]:
        """Yield each place in the container, with the file or folder of this machine's that goes there."""
        for real in filter(in_system, map(Path.resolve, self.programs)):
            packages = (each for each in reversed(real.parents) if each.name == "node_modules")
            yield lent(whole := next(packages, real)), whole
        own = own_python()
        # An image on musl has no loader for the usual programs, and nothing of its own where glibc goes.
        if self.programs and own.loader and own.libc and not any(map(self.in_image, map(str, (own.loader, own.libc)))):
            yield own.libc, own.libc
            yield own.loader, own.loader.resolve()


def _interpreter(program: Path) -> list[str]:
    with program.open("rb") as file:
        line = file.readline(256)
    words = os.fsdecode(line[2:]).split() if line.startswith(b"#!") else []
    return [word for word in words[1:] if word != "-S"] if words and words[0].endswith("/env") else words
