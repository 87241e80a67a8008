"""Real NATS servers on loopback, to start, kill and restart."""

import asyncio
import json
import os
import random
import re
import shutil
import socket
import ssl
import subprocess
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import nats
import pytest
from nats.js.api import ConsumerConfig
from nats.js.errors import NotFoundError

from relay_events.log.nats.server import private_server, start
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
    """Below those that the system hands out, so that no other test's socket takes one while its server is down."""
    first = 10_000 + 2_000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")) % 10)
    return list(islice(filter(_is_free, random.sample(range(first, first + 2_000), 2_000)), count))


def _is_free(port):
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


class NatsServer:
    """One node. It keeps its port and its data across restarts. As a context manager it starts and stops."""

    def __init__(self, folder, options=None, port=None, env=()):
        self.folder, self.options, self.port, self.env = folder, options, port or free_ports(1)[0], env
        self.process = self.url = None

    def start(self):
        with patch.dict(os.environ, self.env):
            self.process, self.url = start(self.folder, require("nats-server"), self.port, self.options)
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
        super().__init__(folder, ["--config", str(folder / "single.conf")], env=variables(DATA=folder))

    def store(self, user="relay"):
        return self.url.replace("://", f"://{user}:{PASSWORDS[user]}@")


class NatsCluster:
    """Three nodes, in `nodes`. `url` names them all."""

    def __init__(self, folder):
        ports = free_ports(6)
        self.routes = [f"127.0.0.1:{port}" for port in ports[3:]]
        self.nodes = [self.node(folder / f"n{n}", ports[n], self.routes[n]) for n in range(3)]

    def node(self, home, port, route):
        options = ["--jetstream", "--store_dir", str(home), "--server_name", home.name, "--cluster_name", "test"]
        options += ["--cluster", f"nats://{route}", "--routes", ",".join(f"nats://{each}" for each in self.routes)]
        return NatsServer(home, options, port)

    @property
    def url(self):
        return ",".join(node.url for node in self.nodes)

    def kill(self):
        for node in self.nodes:
            node.kill()

    def leader(self, journal):
        """The node that leads this journal's stream."""
        name = until(lambda: ask(journal, "STREAM.INFO").get("cluster", {}).get("leader"))
        return next(node for node in self.nodes if node.folder.name == name)

    def _all_know_each_other(self):
        lists = (next(node.folder.glob("jetstream/*/_js_/_meta_/peers.idx")) for node in self.nodes)
        return all(int.from_bytes(each.read_bytes()[4:8], "little") == len(self.nodes) for each in lists)

    def __enter__(self):
        """Now and then a new cluster elects no leader, or never takes in its last node. It is then made again."""
        for _ in range(5):
            with ExitStack() as started:
                for node in self.nodes:
                    started.callback(shutil.rmtree, node.folder)
                    started.enter_context(node)
                with suppress(AssertionError):
                    until(self._all_know_each_other, seconds=15)
                    started.pop_all()
                    return self
        pytest.fail("no cluster formed")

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
