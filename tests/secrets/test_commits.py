import base64
import gzip
import hashlib
import io
import lzma
import zipfile

import pytest

from relay_events.git.repo import Repo
from relay_events.secrets.commits import Scanner
from relay_events.secrets.masking import Masker
from tests.support import repos

KNOWN = "q7Lm2xWv9TzR4k"
TOKEN = "ghp_" + "Zq8" * 12
LINES = [base64.b64encode(hashlib.sha384(bytes([n])).digest()).decode() for n in range(3)]
KEY = "\n".join(["-----BEGIN EC PRIVATE" + " KEY-----", *LINES, "-----END EC PRIVATE KEY-----"])
FIXTURE = "glpat-" + "Fx7" * 8


class History:
    def __init__(self, root):
        start = {"tests/token.txt": FIXTURE, "tests/key.pem": KEY, "relay.toml": f"env = {{ API_TOKEN = '{KNOWN}' }}"}
        repos.make_repo(root, start | {"billing.py": "invoices = []\n"})
        self.root, self.repo = root, Repo.discover(root)
        self.base = self.repo.resolve("HEAD")
        masker = Masker.from_environment({"API_TOKEN": KNOWN, "DB_PASSWORD": "invoices"})
        self.scanner = Scanner(self.repo, masker, self.base)

    def commit(self, files, message="Change files"):
        repos.commit(self.root, files, message)
        return self.repo.resolve("HEAD")

    def leaks(self, revision):
        return self.scanner.leaks(self.repo.changes(self.base, revision))


@pytest.fixture
def history(tmp_path, clean_machine):
    return History(tmp_path / "shop")


@pytest.mark.parametrize(
    ("name", "content", "secret"),
    [
        ("a.py", f"x = 1\r\nconnect('{KNOWN}')\r\n".encode(), KNOWN),
        ("a.ps1", f"$t = '{TOKEN}'".encode("utf-16"), TOKEN),
        ("a.db", b"\0\xff" + KNOWN.encode() + b"\0", KNOWN),
        ("large.log", b"line\n" * 1_100_000 + TOKEN.encode(), TOKEN),
        ("secret.yaml", b"data: " + base64.b64encode(f"{KNOWN}\n".encode()), "cTdMbTJ4V3Y5VHpS"),
        (f"cache/{KNOWN}.json", b"{}", KNOWN),
        ("compose.yaml", b"POSTGRES_PASSWORD: invoices\n", "invoices"),
        ("other.pem", KEY.replace(LINES[1], LINES[1][::-1]).encode(), LINES[1][::-1]),
    ],
    ids=["text", "utf-16", "binary", "large", "base64", "name", "word", "key"],
)
def test_a_secret_gives_way_to_a_mark_and_the_other_work_stays(history, name, content, secret):
    commit = history.commit({name: content, "kept.txt": "work\n"})
    assert [leak.removed for leak in history.leaks(commit)] == [False]
    assert secret not in repr(history.leaks(commit))

    tree = history.scanner.without_secrets(commit)
    [mark] = history.leaks(tree)
    assert mark.removed
    assert history.repo.changed_paths(history.base, tree) == sorted([mark.path, "kept.txt"])
    left = history.repo.read(tree, mark.path)
    assert secret.encode() not in left + mark.path.encode()
    assert secret.encode("utf-16-le") not in left


def test_a_file_in_lfs_is_read_from_its_store(history):
    name = hashlib.sha256(KNOWN.encode()).hexdigest()
    repos.write(history.root / ".git/lfs/objects", {f"{name[:2]}/{name[2:4]}/{name}": KNOWN})
    commit = history.commit({"a.bin": f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize 14\n"})
    assert [leak.kind for leak in history.leaks(commit)] == ["the value of API_TOKEN"]


def test_fixtures_of_the_base_placeholders_and_words_are_honest_work(history):
    files = {
        "tests/token.txt": None,
        "tests/test_login.py": f"TOKEN = {FIXTURE!r}\nKEY = {KEY!r}\n",
        "relay.toml": f"parallel = 2\nenv = {{ API_TOKEN = '{KNOWN}' }}",
        ".env.example": f"GITHUB_TOKEN=ghp_{'x' * 36}\nURL=postgres://shop:shop@localhost/shop\n",
        "invoices/export.py": "TABLE = 'invoices'\n",
    }
    commit = history.commit(files)
    assert (history.leaks(commit), history.scanner.without_secrets(commit)) == ([], None)


def test_a_secret_is_found_in_an_earlier_commit_and_in_a_message(history):
    added = history.commit({"a.txt": TOKEN})
    removed = history.commit({"a.txt": "clean"})
    told = history.commit({"b.txt": "clean"}, f"Try it\n\nWith {KNOWN}")
    assert history.scanner.first_leak(removed)[0] == added
    assert history.scanner.first_leak(removed, added) is None
    assert history.scanner.first_leak(told, removed)[0] == told


def zipped(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README", "Nothing here")
        archive.writestr(".env", content)
    return packed.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress, zipped])
def test_a_compressed_file_with_a_secret_gives_way_to_a_mark(history, pack):
    filler = b"DEBUG=1\n" * 50
    files = {"backup": pack(filler + f"API_TOKEN={KNOWN}\n".encode()), "sound": pack(filler), "cut": pack(filler)[:20]}
    commit = history.commit(files)
    assert [leak.path for leak in history.leaks(commit)] == ["backup"]
    tree = history.scanner.without_secrets(commit)
    assert history.repo.read(tree, "backup").startswith(b"[secret removed by Relay")
    assert history.repo.read(tree, "sound") == files["sound"]


@pytest.mark.parametrize(
    "line",
    ["connect('db', '{}')", "auth: {}\n", "mysql -u root -p{} shop", "redis-cli -a {} ping", "app:{}@tcp(db)/", "{}\n"],
)
@pytest.mark.parametrize("password", ["marmalade", "PurpleMonkey", "tiger7"])
def test_a_password_of_words_is_found_as_a_value_that_nothing_calls_one(history, line, password):
    scanner = Scanner(history.repo, Masker.from_environment({"DB_PASSWORD": password}), history.base)
    commit = history.commit({"a.txt": line.format(password)})
    assert scanner.first_leak(commit)[1].kind == "the value of DB_PASSWORD"
    assert password.encode() not in history.repo.read(scanner.without_secrets(commit), "a.txt")


@pytest.mark.parametrize(
    ("env", "earlier", "asked"),
    [
        ({}, {"a.py": "class Shipping: ..."}, ""),
        ({}, {"shipping/a.py": ""}, ""),
        ({}, {"a.py": ""}, "Add a table for shipping"),
        ({"DB_USER": "shipping"}, {"a.py": ""}, ""),
    ],
)
def test_such_a_value_is_a_word_where_the_lane_has_a_use_for_it(history, env, earlier, asked):
    scanner = Scanner(history.repo, Masker.from_environment({"DB_PASSWORD": "shipping", **env}), history.base, asked)
    pushed, commit = history.commit(earlier), history.commit({"b.py": "TABLE = 'shipping'"})
    assert (scanner.without_secrets(commit), scanner.first_leak(commit, pushed)) == (None, None)
