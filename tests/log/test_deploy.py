"""The production configuration, on three real servers."""

from contextlib import ExitStack, closing

import pytest

from relay_events.errors import RelayError
from relay_events.log.nats.store import FEW
from relay_events.log.opening import open_journal
from tests.log.sample import add, event_log, fails
from tests.support.nats import PASSWORDS, NatsCluster, NatsServer, ask, certify, deploy, variables


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deploy")
    if deploy(folder, "api", "shop") >= 14:
        with (folder / "nats.conf").open("a") as conf:
            conf.write("\nfeature_flags { js_ack_fc_v2: true }\n")
    certificate = certify(folder, "127.0.0.1")

    class Deployed(NatsCluster):
        def node(self, home, port, route):
            environment = variables(
                NAME=home.name,
                DATA=home,
                **certificate,
                CLUSTER_LISTEN=route,
                ROUTES=[f"nats://route:route-word@{each}" for each in self.routes],
                ROUTE_PASSWORD="route-word",
                RELAY_PASSWORD="relay/word",
            )
            return NatsServer(home, ["--config", str(folder / "nats.conf")], port, environment)

    with Deployed(folder) as started:
        yield folder, [node.port for node in started.nodes]


@pytest.fixture
def connect(cluster, monkeypatch, tmp_path):
    folder, ports = cluster
    monkeypatch.setenv("NATS_CA", str(folder / "cert.pem"))
    with ExitStack() as stack:

        def connect_(machine="a", login="relay:relay%2Fword@"):
            urls = ",".join(f"tls://{login}127.0.0.1:{port}" for port in ports)
            return stack.enter_context(closing(open_journal(tmp_path / machine, urls, "shop")))

        yield connect_


def test_relay_keeps_its_log_and_evidence_on_three_replicas(connect):
    journal, other = connect("a"), connect("b")
    log = event_log(journal)
    head = [add(log) for _ in range(20)][-1]
    assert other.wait(0, 30) == head

    large = bytes(range(256)) * 20_000
    name = journal.evidence.put(large)
    assert other.evidence.get(name) == large
    other.evidence.erase(name)
    assert journal.evidence.inspect(name) == "missing"

    for stream in ("RELAY_LOG_shop", "OBJ_RELAY_EVIDENCE_shop"):
        assert ask(journal, "STREAM.INFO", stream=stream)["config"]["num_replicas"] == 3


def test_a_reader_has_the_log_and_the_evidence_through_any_node(connect):
    journal, reader = connect("a"), connect("b", f"reader:{PASSWORDS['reader']}@")
    log, name = event_log(journal), journal.evidence.put(large := bytes(range(255)) * 1000)
    head = [add(log) for _ in range(3 * FEW)][-1]
    assert reader.sync() == head
    assert reader.evidence.get(name) == large
    with fails("read_only"):
        add(event_log(reader))


def test_closing_a_tls_connection_logs_nothing(connect, caplog):
    with closing(connect()) as journal:
        journal.sync()
    assert caplog.messages == []


def test_relay_may_use_a_work_queue_and_its_own_subjects(connect):
    async def use(client):
        beats = await client.subscribe("relay.shop.beat")
        await client.publish("relay.shop.beat", b"alive")
        jetstream = client.jetstream()
        await jetstream.add_stream(name="RELAY_WORK_shop", subjects=["relay.shop.work.>"], retention="workqueue")
        await jetstream.publish("relay.shop.work.any", b"run")
        queue = await jetstream.pull_subscribe("relay.shop.work.any", "workers", stream="RELAY_WORK_shop")
        [work] = await queue.fetch()
        await work.ack_sync()
        return (await beats.next_msg()).data, work.data

    assert connect().connection.call(use, 20) == (b"alive", b"run")


@pytest.mark.parametrize("subject", ["$JS.ACK.{}RELAY_WORK_shop.workers.1", "$JS.FC.{}OBJ_RELAY_EVIDENCE_shop.a.b"])
@pytest.mark.parametrize("domain_and_account", ["", "_.hash."])
def test_relay_may_acknowledge_in_either_form(connect, subject, domain_and_account):
    async def publish(client):
        await client.publish(subject.format(domain_and_account), b"")
        await client.flush()
        return client.last_error

    assert connect().connection.call(publish, 20) is None


@pytest.mark.parametrize("verb", ["UPDATE", "PURGE", "DELETE", "MSG.DELETE"])
def test_relay_may_not_alter_the_log(connect, verb):
    journal = connect()
    head = add(event_log(journal))
    with pytest.raises(RelayError, match=r"(?i)permissions violation"):
        ask(journal, f"STREAM.{verb}")
    assert connect("b").sync() == head


@pytest.mark.parametrize("login", ["", "relay:wrong-word@"])
def test_a_wrong_login_is_named_but_not_repeated(connect, login):
    with pytest.raises(RelayError, match="Authorization") as raised:
        connect(login=login).sync()
    assert raised.value.code == "store_refused"
    assert "wrong-word" not in raised.value.message


def test_an_unknown_authority_is_refused(connect, monkeypatch):
    monkeypatch.delenv("NATS_CA")
    with pytest.raises(RelayError, match=r"certificate.*NATS_CA"):
        connect().sync()
