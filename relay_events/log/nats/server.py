"""A nats-server of one's own, for demonstrations, tests and `relay team`."""

import json
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from relay_events.errors import RelayError
from relay_events.log.disk import make_folder

START_SECONDS = 30
STOP_SECONDS = 10
ANY_PORT = -1


@contextmanager
def private_server(folder: Path, program: Path | None = None) -> Iterator[str]:
    """Serve JetStream from `folder` on a free port, and give the URL."""
    process, url = start(folder, program)
    try:
        yield url
    finally:
        stop(process)


def stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def start(
    folder: Path, program: Path | None, port: int = ANY_PORT, options: Sequence[str] | None = None
) -> tuple[subprocess.Popen[bytes], str]:
    """A server that is listening, and its URL. `options` take the place of those that turn JetStream on."""
    found = shutil.which(program or "nats-server")
    if found is None:
        raise RelayError(
            "nats_server_missing",
            f"The program {program or 'nats-server'} was not found. Install it (`apt install nats-server` or "
            "`brew install nats-server`), or use the local store, which needs no server.",
        )
    make_folder(folder)
    for stale in folder.glob("*.ports"):
        stale.unlink()
    command = [found, "--addr", "127.0.0.1", "--port", str(port), "--ports_file_dir", str(folder)]
    command += ["--jetstream", "--store_dir", str(folder)] if options is None else options
    output = folder / "nats-server.log"
    with output.open("ab") as file:
        # Its own session: Ctrl-C must reach Relay first, which still needs the log in order to stop.
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, start_new_session=True)
    try:
        return process, _listening(process, folder, output)
    except BaseException:
        process.kill()
        process.wait()
        raise


def _listening(process: subprocess.Popen[bytes], folder: Path, output: Path) -> str:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        for ports in folder.glob("*.ports"):
            with suppress(ValueError):  # Not written whole yet.
                return str(json.loads(ports.read_text())["nats"][0])
        time.sleep(0.01)
    last_words = output.read_text(errors="replace").strip().rpartition("\n")[2]
    raise RelayError("nats_server_failed", f"nats-server did not start ({last_words}). Its output is in {output}.")
