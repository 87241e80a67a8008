"""Confines a program in a container of the project's image, which takes the place of this machine's system."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path

import structlog

from relay_events.sandbox import caches, credentials, environment, launcher, scratch, toolchains
from relay_events.sandbox.access import Access
from relay_events.sandbox.container import images
from relay_events.sandbox.container.engine import find_engine, new_name
from relay_events.sandbox.container.lending import OWN, Loan, lent, own_python
from relay_events.sandbox.container.lifeline import Lifeline
from relay_events.sandbox.container.mounts import Mount, mounts_of, options
from relay_events.sandbox.container.plan import Plan
from relay_events.sandbox.container.running import ContainerRun
from relay_events.sandbox.container.survey import find_in_image, survey
from relay_events.sandbox.layout import in_system
from relay_events.sandbox.network import Network
from relay_events.sandbox.view import View
from relay_events.sandbox.wrapped import Wrapped

SCRIPTS = OWN / "sandbox"
"""Where a container finds the folder that holds the launcher."""
_USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_IMAGES_VARIABLE = re.compile(r"\$\{containerEnv:([^:}]*)(?::([^}]*))?\}")
log = structlog.get_logger()


class Container:
    """One engine and one image. Making it pulls or builds the image if need be, and refuses where either is lacking."""

    if_absent = ""
    if_broken = "The engine must run on this machine, and leave the files that a container writes as yours."

    def __init__(self, plan: Plan) -> None:
        table, self._recipe, self._engine = plan.table, plan.recipe, find_engine(plan.table.engine)
        self.image, own = images.obtain(self._engine, plan)
        self.name, self.program = self._engine.name, f"{self._engine.program} {self.image}"
        self._survey = survey(self._engine, self.image, table.memory_gb, table.cpus)
        self._env = own = {"PATH": _USUAL_PATH, **own}
        for name, value in plan.recipe.env.items():
            self._env = self._env | {name: _IMAGES_VARIABLE.sub(lambda at: own.get(at[1], at[2] or ""), value)}
        for warning in self.warnings():
            _say_once(warning)

    def description(self) -> str:
        source, held = self._recipe.source, self._survey
        image = source if isinstance(source, str) else f"the image of the base's {self._recipe.file}"
        sizes = ((held.memory_gb, "GB of memory"), (held.cpus, "processors"))
        limits = " and ".join(f"{size:g} {unit}" for size, unit in sizes if size)
        return f"in {image}" + (limits and f", each run with at most {limits}")

    def warnings(self) -> list[str]:
        """Say where runs get less than the person may expect."""
        said = []
        if unused := self._recipe.unused:
            mend = "Put what runs need into the image, or into `setup` under [checks]."
            said.append(f"Relay does not use these keys of {self._recipe.file}: {', '.join(unused)}. {mend}")
        home = credentials.home(os.environ)
        if covered := [each for each in self._env["PATH"].split(":") if home in Path(each).parents]:
            said.append(f"A run's own home folder covers {covered[0]}, which is on the image's PATH. Move that.")
        return said

    def find(self, name: str) -> str | None:
        """Where the image has that program, or anything at that whole path. No file of a lane's counts."""
        return name if name == "/bin/sh" else find_in_image(self._engine, self.image, name, self._env["PATH"])

    def placing(self, store: Path) -> caches.Placing:
        return "mount"

    def needs(self, argv: Sequence[str], access: Access, env: Mapping[str, str]) -> Access:
        """Add the programs that this machine must lend."""
        loan = self._loan(access, env)
        loan.command(argv)
        return replace(access, named=(*access.named, *map(str, loan.programs)))

    def wrap(
        self,
        argv: Sequence[str],
        access: Access,
        env: Mapping[str, str],
        view: View,
        network: Network,
        cleanup: ExitStack,
    ) -> Wrapped:
        python, loan, name = own_python(), self._loan(access, env), new_name()
        inner = [*python.argv, str(SCRIPTS / "launcher.py"), *network.joined(view, cleanup), "--", *loan.command(argv)]
        if hidden := [each for each in loan.programs if not (in_system(each.resolve()) or view.shows(each))]:
            raise PermissionError(f"the sandbox hides {hidden[0]}")
        lifeline = Lifeline(inner, env if access.on_machine else self._variables(env), access.cwd.resolve(), cleanup)
        blanks = cleanup.enter_context(scratch.folder())
        mounts = {at: Mount(source) for at, source in (*loan.mounts(), *((lent(each), each) for each in python.files))}
        mounts |= {SCRIPTS: Mount(Path(launcher.FILE).parent), OWN / "lifeline": Mount(lifeline.path)}
        if not access.on_machine:
            mounts[Path("/etc/passwd")] = Mount(self._accounts(blanks / "passwd", env))
        mounts |= mounts_of(view, blanks, on_machine=access.on_machine)
        line = [self._engine.program, *self._engine.run_words(name), *self._survey.options()]
        line += ["--network=host" if network.is_open else "--network=none", *options(mounts)]
        line += [f"--entrypoint={python.argv[0]}", self.image, *python.argv[1:]]
        line += [str(SCRIPTS / "container/init.py"), str(OWN / "lifeline")]
        return ContainerRun(line, self._engine, name, lifeline, self._survey.memory_gb, loan.programs)

    def _loan(self, access: Access, env: Mapping[str, str]) -> Loan:
        return Loan((lambda name: name) if access.on_machine else self.find, env.get("PATH", os.defpath))

    def _variables(self, env: Mapping[str, str]) -> dict[str, str]:
        """The image's variables overrule those that a run only inherits, but for the places of its home and caches."""
        persons = environment.inherited(model_keys=True)
        own = {name: value for name, value in env.items() if value != persons.get(name)}
        kept = {name: value for name, value in env.items() if not toolchains.leads_to_tools(name, value)}
        places = {"HOME", "TMPDIR", *caches.VARIABLES}
        images_own = {name: value for name, value in self._env.items() if name not in places}
        home = credentials.home(env)
        return {"HOME": str(home), **kept, **images_own, **own, "PATH": f"{self._env['PATH']}:{home}/.local/bin"}

    def _accounts(self, file: Path, env: Mapping[str, str]) -> Path:
        """Write the person's account before the image's: some tools fail for an account with no name."""
        own = f"{env.get('USER', 'relay')}:x:{os.getuid()}:{os.getgid()}::{credentials.home(env)}:/bin/sh"
        file.write_bytes(os.fsencode("".join(f"{line}\n" for line in (own, *self._survey.accounts))))
        return file


@cache
def _say_once(warning: str) -> None:
    log.warning("Containers give less than was asked", cause=warning)
