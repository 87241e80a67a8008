import os

import nkeys
import pytest

from relay_events.log.commit import EMPTY
from relay_events.log.nats.address import Address
from tests.log.sample import fails
from tests.support.nats import NatsServer


def test_logins_are_kept_apart_from_what_is_shown():
    address = Address.parse(" tls://relay:p,a%40ss@A.example , tls://[::1]:5222/,", "shop")
    assert str(address) == "tls://a.example:4222, tls://[::1]:5222"
    assert address.login == {"user": "relay", "password": "p,a@ss"}
    assert "p,a" not in repr(address)
    assert address.folder_name == Address.parse("nats://[::1]:5222,nats://a.example:4222", "shop").folder_name


@pytest.mark.parametrize(
    "store",
    ["", "nats", "http://u:hunter2@h", "nats://u:hunter2@", "nats://u:hunter2/x@h", "nats://a:1,b:2", "nats://a,b"],
)
def test_a_bad_store_is_refused_without_repeating_it(store):
    with fails("bad_store") as raised:
        Address.parse(store, "shop")
    assert "hunter2" not in raised.value.message


@pytest.mark.parametrize("project", ["", "a.b", "a b", "*", "../x", "магазин"])
def test_a_project_that_cannot_be_a_subject_is_refused(project):
    with fails("bad_project"):
        Address.parse("nats://127.0.0.1", project)


@pytest.mark.parametrize("variable", ["NATS_CREDS", "NATS_CA"])
@pytest.mark.parametrize("name", ["absent", "rubbish"])
def test_an_unusable_file_is_named(opened, nats_url, tmp_path, monkeypatch, variable, name):
    (tmp_path / "rubbish").write_text("rubbish")
    monkeypatch.setenv(variable, str(tmp_path / name))
    with fails("bad_credentials", variable):
        opened(nats_url).sync()


def test_a_key_in_nats_creds_signs_the_login(opened, tmp_path, monkeypatch):
    seed = nkeys.encode_seed(os.urandom(32), nkeys.PREFIX_BYTE_USER)
    (tmp_path / "user.creds").write_bytes(seed)
    (tmp_path / "nats.conf").write_text(
        f"authorization {{ users: [{{nkey: {nkeys.from_seed(seed).public_key.decode()}}}] }}"
    )
    options = ["--config", str(tmp_path / "nats.conf"), "--jetstream", "--store_dir", str(tmp_path / "nats")]
    with NatsServer(tmp_path / "nats", options) as server:
        with fails("store_refused"):
            opened(server.url).sync()
        monkeypatch.setenv("NATS_CREDS", str(tmp_path / "user.creds"))
        assert opened(server.url).sync() == EMPTY
