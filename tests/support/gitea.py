"""A real Gitea on loopback, offline, with people who review and merge on it."""

import base64
import json
import os
import shlex
import socket
import subprocess
import urllib.error
import urllib.request
from uuid import uuid4

import pytest

from tests.support.project import until
from tests.support.repos import git, script
from tests.support.tools import require

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
PASSWORD = "only-for-this-test"
_RUNNING = pytest.StashKey()
SETTINGS = """\
RUN_MODE = prod
WORK_PATH = {folder}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$16
[git.config]
core.hooksPath = {folder}/hooks
[oauth2]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = 3
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    """`relay` opens pull requests, `payments` may write and review, and `bystander` may only read."""

    def __init__(self, folder):
        self._reserved = socket.socket()  # Nobody else is given its port, and Gitea can still listen there.
        self._reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reserved.bind(("127.0.0.1", 0))
        port = self._reserved.getsockname()[1]
        self.url, self.tokens = f"http://127.0.0.1:{port}", {}
        (folder / "app.ini").write_text(SETTINGS.format(folder=folder, port=port))
        program = [require("gitea").resolve(), "--config", folder / "app.ini"]
        # Gitea's own hooks, less the calls that return at once: each loads the whole program.
        for hook in ("pre-receive", "post-receive"):
            call = shlex.join(map(str, [*program, "hook", hook]))
            script(folder / "hooks" / hook, f'[ "$GITEA_INTERNAL_PUSH" = true ] || exec {call}')
        place = {"env": {"HOME": str(folder), "PATH": os.defpath, "USER": "gitea", "GOGC": "800"}, "cwd": folder}
        with (folder / "output").open("w") as output:
            self.process = subprocess.Popen([*program, "web"], stdout=output, stderr=output, **place)
        try:
            until(lambda: self.process.poll() is not None or self._answers())
            assert self.process.poll() is None, (folder / "output").read_text()
            first = ["--username", "lead", "--password", PASSWORD, "--email", "lead@example.com", "--admin"]
            subprocess.run([*program, "admin", "user", "create", *first], check=True, capture_output=True, **place)
            self._enrol()
        except BaseException:
            self.close()
            raise

    def close(self):
        self.process.kill()
        self.process.wait()
        self._reserved.close()

    def token(self, user, *scopes):
        return self.call(user, "POST", f"/users/{user}/tokens", name=uuid4().hex, scopes=scopes)["sha1"]

    def call(self, user, method, path, /, **body):
        login = base64.b64encode(f"{user}:{PASSWORD}".encode()).decode()
        headers = {"Authorization": f"Basic {login}", "Content-Type": "application/json"}
        data = json.dumps(body).encode() if body else None
        request = urllib.request.Request(f"{self.url}/api/v1{path}", data, headers, method=method)
        with DIRECT.open(request, timeout=90) as response:
            return json.loads(response.read() or "null")

    def _answers(self):
        try:
            return self.call("lead", "GET", "/version")
        except urllib.error.HTTPError:
            return True
        except OSError:
            return False

    def _enrol(self):
        for name in ("relay", "payments", "bystander"):
            account = {"username": name, "email": f"{name}@example.com", "password": PASSWORD}
            self.call("lead", "POST", "/admin/users", **account, must_change_password=False)
        self.tokens["relay"] = self.token("relay", "write:repository", "write:issue")


class Hosted:
    """A project's repository on Gitea. Its main branch takes no push, and asks for an approval and the check `ci`."""

    def __init__(self, server, folder):
        self.server, self.folder, self.name = server, folder, f"lead/shop-{uuid4().hex[:8]}"
        self.url = f"{server.url}/{self.name}"
        server.call("lead", "POST", "/user/repos", name=self.name.partition("/")[2])
        for user in ("relay", "payments"):
            self.call("lead", "PUT", f"/collaborators/{user}", permission="write")
        git(folder, "remote", "add", "origin", self.url.replace("//", f"//relay:{PASSWORD}@") + ".git")
        git(folder, "push", "-q", "origin", "main")
        until(lambda: not self.call("lead", "GET", "")["empty"])
        rule = {"required_approvals": 1, "enable_status_check": True, "status_check_contexts": ["ci"]}
        self.call("lead", "POST", "/branch_protections", rule_name="main", **rule)

    def call(self, user, method, path, /, **body):
        return self.server.call(user, method, f"/repos/{self.name}{path}", **body)

    def page(self, path):
        with DIRECT.open(f"{self.url}{path}", timeout=90) as response:
            return response.read().decode()

    def pull(self, number=1):
        return self.call("lead", "GET", f"/pulls/{number}")

    def pulls(self):
        return self.call("lead", "GET", "/pulls?state=all")

    def report(self, state, number=1, context="ci", description=""):
        head = self.pull(number)["head"]["sha"]
        self.call("lead", "POST", f"/statuses/{head}", state=state, context=context, description=description)

    def review(self, user, event, body="", number=1, **more):
        self.call(user, "POST", f"/pulls/{number}/reviews", event=event, body=body, **more)

    def ticket(self, user, title, body=""):
        """Opens an issue, and gives its number. Pull requests take theirs from the same count."""
        return self.call(user, "POST", "/issues", title=title, body=body)["number"]

    def label(self, user, number, name="relay"):
        if name not in [label["name"] for label in self.call("lead", "GET", "/labels")]:
            self.call("lead", "POST", "/labels", name=name, color="#00aabb")
        self.call(user, "POST", f"/issues/{number}/labels", labels=[name])

    def comment(self, user, body, number=1):
        self.call(user, "POST", f"/issues/{number}/comments", body=body)

    def said(self, number=1):
        """Relay's comments on an issue or a pull request, without their marks."""
        comments = self.call("lead", "GET", f"/issues/{number}/comments")
        return [each["body"].rpartition("\n\n<!--")[0] for each in comments if each["user"]["login"] == "relay"]

    def state(self, number=1):
        return self.call("lead", "GET", f"/issues/{number}")["state"]

    def merge(self, style, number=1, **more):
        def merged():
            try:
                self.call("payments", "POST", f"/pulls/{number}/merge", Do=style, **more)
            except urllib.error.HTTPError as error:
                said = error.read().decode()
                assert "try again later" in said, said
                self.pull(number)  # A look makes Gitea start its check again, which under load it may have dropped.
                return False
            return True

        until(merged)


@pytest.fixture(scope="session")
def gitea(pytestconfig, tmp_path_factory):
    """One server for the run, although each module that imports this fixture gets a copy of it."""
    if _RUNNING not in pytestconfig.stash:
        server = pytestconfig.stash[_RUNNING] = Gitea(tmp_path_factory.mktemp("gitea"))
        pytestconfig.add_cleanup(server.close)
    return pytestconfig.stash[_RUNNING]
