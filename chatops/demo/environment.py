"""Where the demo takes place: its own repository, environment and log."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from chatops.demo.shop import NO_GIT_SETTINGS, create_shop
from relay_events.bootstrap import Relay
from relay_events.errors import Refused
from relay_events.log.nats.server import private_server
from relay_events.log.opening import open_journal

_PERSONAL = re.compile(r"SLACK_.*|RELAY_STORE|GIT_(?!EXEC_PATH).*")


@contextmanager
def opened(folder: Path | None, store: str, *, undo_seconds: int) -> Iterator[Relay]:
    """Relay on a new shop. A server that cannot be started or reached leaves no shop behind."""
    if store not in ("local", "nats") and not store.startswith(("nats://", "tls://")):
        raise Refused("bad_store", "--store takes local, nats (a server of the demo's own) or nats://host:4222.")
    with ExitStack() as stack:
        stack.callback(os.environ.update, dict(os.environ))
        stack.callback(os.environ.clear)
        for name in filter(_PERSONAL.fullmatch, list(os.environ)):
            del os.environ[name]
        os.environ.update(NO_GIT_SETTINGS)
        if store == "nats":
            server = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="relay-demo-nats-")))
            for name in ("NATS_CREDS", "NATS_CA"):
                os.environ.pop(name, None)
            os.environ["RELAY_STORE"] = stack.enter_context(private_server(server))
        elif store != "local":
            _reach(store)
        folder = folder or Path(tempfile.mkdtemp(prefix="relay-demo-"))
        root = create_shop(folder, "local" if store == "nats" else store, undo_seconds=undo_seconds)
        relay = stack.enter_context(closing(Relay(root)))
        if store == "nats":
            stack.callback(_copy_to_local_store, relay)
        yield relay


def _reach(store: str) -> None:
    with tempfile.TemporaryDirectory() as mirror, closing(open_journal(Path(mirror), store, "demo")) as journal:
        journal.sync()


def _copy_to_local_store(relay: Relay) -> None:
    """The demo's own server ends with it, and the shop's settings name the local store. The bytes stay the same."""
    relay.journal.sync()
    commits = list(relay.journal.commits())
    with closing(open_journal(relay.folder, "local", relay.project)) as local:
        for name in set(re.findall(rb"\b[0-9a-f]{64}\b", b"\n".join(commits))):
            if (evidence := relay.journal.evidence.get(name.decode())) is not None:
                local.evidence.put(evidence)
        if commits:
            local.restore(commits)
