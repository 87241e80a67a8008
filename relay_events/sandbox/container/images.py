"""Gets the project's image into the engine: finds it, pulls it, or builds it from the base's files."""

import json
import re
import threading
from collections import defaultdict
from pathlib import Path

import structlog

from relay_events.errors import Refused
from relay_events.git.program import Git, records
from relay_events.sandbox import scratch
from relay_events.sandbox.container.devcontainer import Build
from relay_events.sandbox.container.engine import LOOK_SECONDS, Engine, complaint
from relay_events.sandbox.container.plan import Plan
from relay_events.stopping import check_stop

_FETCH_SECONDS = 3600
_built: dict[tuple[Engine, Build], str] = {}
_turns: dict[str, threading.Lock] = defaultdict(threading.Lock)
log = structlog.get_logger()


def obtain(engine: Engine, plan: Plan) -> tuple[str, dict[str, str]]:
    """Return the image's id and its variables. Runs go by the id, so a tag that moves never changes one under way."""
    source = plan.recipe.source

    def known() -> tuple[str, dict[str, str]] | None:
        name = source if isinstance(source, str) else _built.get((engine, source))
        return _inspect(engine, name) if name else None

    if found := known():
        return found
    while not _turns[plan.project].acquire(timeout=LOOK_SECONDS):
        check_stop()
    try:
        if found := known():
            return found
        if isinstance(source, str):
            _pull(engine, source)
        else:
            _built[engine, source] = _build(engine, source, plan)
        if found := known():
            return found
    finally:
        _turns[plan.project].release()
    raise Refused("no_image", f"{engine.name} does not list the image that it has just got. Check its storage.")


def _inspect(engine: Engine, name: str) -> tuple[str, dict[str, str]] | None:
    if (done := engine.attempt("image", "inspect", name)).returncode:
        return None
    image = json.loads(done.stdout)[0]
    pairs = (each.partition("=") for each in (image.get("Config") or {}).get("Env") or ())
    return image["Id"], {name: value for name, _, value in pairs}


def _pull(engine: Engine, name: str) -> None:
    log.info("Pulling the project's image", image=name)
    if (done := engine.attempt("pull", "--quiet", name, seconds=_FETCH_SECONDS)).returncode:
        cause = f"{engine.name} has no image {name}, and could not pull it ({complaint(done)})."
        raise Refused("no_image", f"{cause} Pull or build it, or mend its name.")


def _build(engine: Engine, build: Build, plan: Plan) -> str:
    """Build under one tag for the project, so that the engine can prune the images that this one replaces."""
    log.info("Building the project's image", file=plan.recipe.file)
    tag = f"localhost/relay-{re.sub(r'[^a-z0-9]+', '-', plan.project.lower()).strip('-')}"
    with scratch.folder() as folder:
        (dockerfile := folder / "Dockerfile").write_text(build.dockerfile, encoding="utf-8")
        words = ["build", "--force-rm", f"--tag={tag}", f"--file={dockerfile}", f"--iidfile={folder / 'id'}"]
        words += [f"--build-arg={name}={value}" for name, value in build.args]
        words += [f"--target={build.target}"] if build.target else []
        words += ["--network=none"] if plan.offline else []
        if (done := engine.attempt(*words, str(_context(build, folder)), seconds=_FETCH_SECONDS)).returncode:
            cause = f"The image of the base's {plan.recipe.file} could not be built ({complaint(done)})."
            closed = " With `hosts` under [access], its steps have no network." if plan.offline else ""
            mend = "Mend it on the base, or build it yourself and name it as `image` under [container] in relay.toml."
            raise Refused("no_image", f"{cause}{closed} {mend}")
        return (folder / "id").read_text().strip()


def _context(build: Build, folder: Path) -> Path:
    """Write out the files that the build takes. `git archive` would leave out those marked export-ignore."""
    (context := folder / "context").mkdir()
    if build.context:
        git = Git(context, build.repo.common_dir, folder / "index", ("core.sparseCheckout=false",))
        git("read-tree", build.context)
        git("checkout-index", "-z", "--stdin", stdin=records(build.files))
    for name in (".dockerignore", ".containerignore"):
        if not (context / name).resolve().is_relative_to(context):
            (context / name).unlink()
    return context
