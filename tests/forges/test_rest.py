import ssl
import subprocess

import pytest

from relay_events.forges import rest as rest_module
from relay_events.forges.rest import Rest
from relay_events.forges.terms import ForgeError
from tests.support.github import TOKEN, GitHub, github  # noqa: F401
from tests.support.tools import require

SHOP = "/repos/acme/shop"


@pytest.fixture
def server(github):  # noqa: F811
    return github


def failure(rest):
    with pytest.raises(ForgeError) as caught:
        rest.get(SHOP)
    return caught.value


@pytest.mark.parametrize(
    ("reply", "code", "words"),
    [
        ((401, {"message": "Bad credentials"}, {}), "forge_token", "RELAY_FORGE_TOKEN"),
        ((403, {"message": "Resource not accessible"}, {}), "forge_permission", "(Resource not accessible)"),
        ((404, {"message": "Not Found"}, {}), "forge_not_found", "land.repository"),
        ((422, {"message": "Invalid", "errors": [{"message": "No commits"}]}, {}), "forge_refused", "Invalid; No"),
        ((422, {"message": f"Odd {TOKEN}", "errors": ["text"]}, {}), "forge_refused", "(Odd ***)"),
        ((502, b"<html>", {}), "forge_unreachable", "is failing"),
        ((200, b"<html>Sign in", {}), "forge_unreadable", "land.api_url"),
    ],
)
def test_errors_say_how_to_mend_them(server, reply, code, words):
    server.replies[""] = reply
    error = failure(Rest(server.url, TOKEN))
    assert (error.code, words in error.message) == (code, True)


def test_a_forge_that_has_stopped_is_unreachable():
    stopped = GitHub()
    stopped.close()
    assert failure(Rest(stopped.url, TOKEN)).code == "forge_unreachable"


@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        ((403, {}, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1900}), 900),
        ((429, {}, {"Retry-After": 7}), 7),
        ((403, {"message": "You have exceeded a secondary rate limit."}, {}), 60),
    ],
)
def test_nothing_is_sent_until_a_rate_limit_lifts(server, reply, seconds):
    now = 1000
    rest, server.replies[""] = Rest(server.url, TOKEN, lambda: now), reply
    assert failure(rest).retry_after == seconds
    server.replies.clear()
    now += seconds - 1
    assert (failure(rest).code, len(server.calls)) == ("forge_rate_limit", 1)
    now += 1
    assert rest.get(SHOP)["allow_squash_merge"]


def test_the_wait_doubles_while_the_forge_keeps_refusing(server):
    waits = []
    rest, server.replies[""] = Rest(server.url, TOKEN, lambda: sum(waits)), (429, {}, {})
    for _ in range(3):
        waits.append(failure(rest).retry_after)
    assert waits == [60, 120, 240]


def test_the_last_request_of_the_hour_is_used_and_then_none(server):
    server.replies[""] = (200, {"a": 1}, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 50})
    rest = Rest(server.url, TOKEN, lambda: 10)
    assert rest.get(SHOP) == {"a": 1}
    assert (failure(rest).retry_after, len(server.calls)) == (40, 1)


def test_unchanged_pages_are_asked_for_conditionally(server):
    rest, server.statuses["abc"] = Rest(server.url, TOKEN), [{"id": n} for n in range(5)]
    for _ in range(2):
        assert [each["id"] for each in rest.pages(f"{SHOP}/commits/abc/status", "statuses")] == [0, 1, 2, 3, 4]
    assert [call[2] for call in server.calls] == [200] * 3 + [304] * 3


def test_a_page_that_has_not_changed_may_have_gained_a_next_one(server):
    rest, path = Rest(server.url, TOKEN), f"{SHOP}/pulls/1/reviews"
    server.replies = {"reviews": (200, ["first"], {})}
    assert list(rest.pages(path)) == ["first"]
    server.answer = lambda method, address, *_: (
        (200, ["second"], {}) if "page=2" in address else (200, ["first"], {"Link": '<?page=2>; rel="next"'})
    )
    assert list(rest.pages(path)) == ["first", "second"]
    assert [call[2] for call in server.calls] == [200, 304, 200]


def test_the_token_follows_a_redirect_only_within_the_forge(server):
    rest, other = Rest(server.url, TOKEN), GitHub()
    try:
        server.replies["/old$"] = (301, {}, {"Location": SHOP})
        assert rest.get("/old")["allow_squash_merge"]

        server.replies[""], other.replies[""] = (302, {}, {"Location": f"{other.url}/log"}), (200, b"a log", {})
        assert (failure(rest).code, other.calls) == ("forge_moved", [])
        assert rest.download("/logs") == b"a log"
        assert other.calls == [("GET", "/log", 200, None)]
    finally:
        other.close()


def test_a_proxy_is_used_but_for_loopback_and_what_no_proxy_names(server, monkeypatch):
    proxy = GitHub()
    proxy.replies[""] = (200, "from the proxy", {})
    # A spelling of the server's address that Relay does not take for loopback.
    remote = server.url.replace("127.0.0.1", "127.1")
    for name, value in {"http_proxy": proxy.url[7:], "all_proxy": f"socks5://{proxy.url[7:]}", "no_proxy": ""}.items():
        monkeypatch.setenv(name, value)
    try:
        assert Rest(remote, TOKEN).get(SHOP) == "from the proxy"
        assert Rest(server.url, TOKEN).get(SHOP)["allow_squash_merge"]
        monkeypatch.setenv("no_proxy", "127.1")
        assert Rest(remote, TOKEN).get(SHOP)["allow_squash_merge"]
    finally:
        proxy.close()


def test_a_private_authority_is_trusted_only_once_it_is_named(tmp_path, monkeypatch):
    pem, tls = tmp_path / "forge.pem", ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=forge -addext subjectAltName=IP:127.0.0.1"
    command = [require("openssl"), *request.split(), "-keyout", f"{pem}.key", "-out", pem]
    subprocess.run(command, check=True, capture_output=True)
    tls.load_cert_chain(pem, f"{pem}.key")
    forge = GitHub(tls)
    try:
        assert "CERTIFICATE_VERIFY_FAILED" in failure(Rest(forge.url, TOKEN)).message
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        assert Rest(forge.url, TOKEN).get(SHOP)["allow_squash_merge"]
    finally:
        forge.close()


def test_an_answer_is_read_only_up_to_the_limit(server, monkeypatch):
    monkeypatch.setattr(rest_module, "LARGEST_ANSWER", 200_000)
    server.replies[""] = (200, b"x" * 500_000, {})
    assert Rest(server.url, TOKEN).download("/logs") == b"x" * 200_000
