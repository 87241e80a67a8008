"""Real NATS servers on loopback, to start, kill and restart."""

import asyncio
import json
import os
import re
import shutil
import socket
import ssl
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest.mock import patch

import nats
import pytest
from nats.js.api import ConsumerConfig
from nats.js.errors import NotFoundError

from relay_events.log.nats.server import ANY_PORT, private_server, start
from tests.support.project import until
from tests.support.tools import require

DEPLOY = Path(__file__).parents[2] / "deploy" / "nats"
PASSWORDS = {"relay": "1relayword", "admin": "2adminword", "reader": "3readerword", "subscriber": "4subscriberword"}


def deploy(folder, *projects):
    """Copy deploy/nats, and name the projects by the command in its README. Gives nats-server's minor version."""
    if (minor := int(subprocess.check_output([require("nats-server"), "-v"], text=True).split(".")[1])) < 10:
        pytest.skip("the production configuration needs nats-server 2.10 or later")
    shutil.copytree(DEPLOY, folder, dirs_exist_ok=True)
    [lines] = re.findall(r"^cp .*\nawk .*", (DEPLOY / "README.md").read_text(), re.M)
    subprocess.run(
        ["sh", "-c", re.sub("projects='.*?'", f"projects='{' '.join(projects)}'", lines)], cwd=folder, check=True
    )
    return minor


def certify(folder, *addresses):
    """Make a certificate that is its own authority, and give the variables that name it."""
    line = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    line += f" -addext subjectAltName={','.join(f'IP:{address}' for address in addresses)}"
    subprocess.run([require("openssl"), *line.split()], cwd=folder, check=True, capture_output=True)
    return {"CERT": folder / "cert.pem", "CA": folder / "cert.pem", "KEY": folder / "key.pem"}


def variables(**values):
    """The environment that those files read."""
    passwords = {f"{user.upper()}_PASSWORD": word for user, word in PASSWORDS.items()}
    return {f"NATS_{name}": json.dumps(value, default=str) for name, value in {**passwords, **values}.items()}


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


class NatsServer:
    """One node. It keeps its port and its data across restarts. As a context manager it starts and stops."""

    def __init__(self, folder, options=None, port=ANY_PORT):
        self.folder, self.options, self.port = folder, options, port
        self.process = self.url = None

    def start(self):
        self.process, self.url = start(self.folder, require("nats-server"), self.port, self.options)
        self.port = int(self.url.rpartition(":")[2])
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def restart(self):
        self.kill()
        return self.start()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


class GuardedServer(NatsServer):
    """One node, as deploy/nats/single.conf sets it up."""

    def __init__(self, folder, *projects):
        deploy(folder, *projects)
        super().__init__(folder, ["--config", str(folder / "single.conf")])

    def start(self):
        with patch.dict(os.environ, variables(DATA=self.folder)):
            return super().start()

    def store(self, user="relay"):
        return self.url.replace("://", f"://{user}:{PASSWORDS[user]}@")


class NatsCluster:
    """Three nodes, in `nodes`. `url` names them all."""

    def __init__(self, folder):
        ports = free_ports(6)
        routes = [f"nats://127.0.0.1:{port}" for port in ports[3:]]
        self.nodes = []
        for number, route in enumerate(routes):
            home = folder / f"n{number}"
            options = ["--jetstream", "--store_dir", str(home), "--server_name", home.name, "--cluster_name", "test"]
            options += ["--cluster", route, "--routes", ",".join(routes)]
            self.nodes.append(NatsServer(home, options, ports[number]))

    @property
    def url(self):
        return ",".join(node.url for node in self.nodes)

    def start(self):
        try:
            for node in self.nodes:
                node.start()
            until(self.elected)
        except BaseException:
            self.kill()
            raise
        return self

    def kill(self):
        for node in self.nodes:
            node.kill()

    def restart(self):
        self.kill()
        return self.start()

    def leader(self, journal):
        """The node that leads this journal's stream."""
        name = until(lambda: ask(journal, "STREAM.INFO").get("cluster", {}).get("leader"))
        return next(node for node in self.nodes if node.folder.name == name)

    def elected(self):
        started = (node for node in self.nodes if node.process)
        return any("metadata leader" in (node.folder / "nats-server.log").read_text() for node in started)

    def _all_know_each_other(self):
        lists = (node.folder / "jetstream/$SYS/_js_/_meta_/peers.idx" for node in self.nodes)
        return all(int.from_bytes(each.read_bytes()[4:8], "little") == len(self.nodes) for each in lists)

    def __enter__(self):
        """Rarely a new cluster never takes in its last node, and so can hold no stream. It is then made again."""
        self.start()
        try:
            until(self._all_know_each_other, seconds=20)
        except AssertionError:
            self.kill()
            for node in self.nodes:
                shutil.rmtree(node.folder)
            self.start()
        return self

    def __exit__(self, *_):
        self.kill()


def ask(journal, verb, body=None, stream=None):
    """Call JetStream's API about a journal's stream, as an administrator would."""
    subject = f"$JS.API.{verb}.{stream or journal.connection.address.stream}"
    payload = json.dumps(body).encode() if body else b""
    return json.loads(journal.connection.call(lambda client: client.request(subject, payload, timeout=1)).data)


def published(url, project, position=1):
    """(sequence, subject, event) of each public event from a position on, as an ordinary consumer gets them."""

    tls = ssl.create_default_context(cafile=os.environ["NATS_CA"]) if url.startswith("tls:") else None

    async def read():
        async with await nats.connect(url.split(","), allow_reconnect=False, tls=tls) as client:
            start = ConsumerConfig(deliver_policy="by_start_sequence", opt_start_seq=position, ack_policy="none")
            consumer = await client.jetstream().pull_subscribe("", stream=f"RELAY_EVENTS_{project}", config=start)
            messages, total = [], (await consumer.consumer_info()).num_pending
            while len(messages) < total:
                messages += await consumer.fetch(min(500, total - len(messages)), timeout=30)
            return [(each.metadata.sequence.stream, each.subject, json.loads(each.data)) for each in messages]

    with suppress(NotFoundError):
        return asyncio.run(read())
    return []


@pytest.fixture(scope="session")
def nats_url(tmp_path_factory):
    """One server for the whole run: give each test a project name of its own."""
    with private_server(tmp_path_factory.mktemp("nats"), require("nats-server")) as url:
        yield url


@pytest.fixture(params=["local", "nats"])
def store(request):
    return "local" if request.param == "local" else request.getfixturevalue("nats_url")
