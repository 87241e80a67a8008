"""A stand-in for the part of GitHub's REST API that Relay uses, after its documentation, over a bare repository."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support import repos

TOKEN = "stand-in-token-4711"
PAGE = 2
ACCESS = {"payments": "write", "lead": "admin", "author": "write", "bystander": "read", "helper[bot]": "write"}
MERGER = ("-c", "user.name=GitHub", "-c", "user.email=noreply@example.com")


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, data, headers = self.server.standin.answer(self.command, self.path, self.headers, sent)
        body = data if isinstance(data, bytes) else json.dumps(data).encode()
        if self.command == "GET" and status == 200:
            headers = {**headers, "ETag": f'W/"{hashlib.sha256(body).hexdigest()}"'}
            status, body = (304, b"") if self.headers["If-None-Match"] == headers["ETag"] else (status, body)
        self.server.standin.calls.append(
            (self.command, urlsplit(self.path).path, status, self.headers["Authorization"])
        )
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = answer

    def log_message(self, *_):
        pass


class GitHub:
    """`replies` maps a pattern of "METHOD path" to a (status, body, headers) that takes the place of the true one."""

    def __init__(self, tls=None):
        self.remote, self.pulls, self.calls, self.replies = None, [], [], {}
        self.runs, self.statuses, self.after_opening = {}, {}, lambda: None
        self.about = {"permissions": {"push": True}, "allow_squash_merge": True, "allow_rebase_merge": False}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.standin, self._server.handle_error = self, lambda *_: None
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def pull(self, number=1):
        pull = self.pulls[number - 1]
        if pull["state"] == "open":
            pull["head"]["sha"] = repos.git(self.remote, "rev-parse", pull["head"]["ref"])
        return pull

    def run(self, conclusion, name="tests", number=1, commit=None, **output):
        """Adds a check run, which is under way while its conclusion is None."""
        runs = self.runs.setdefault(commit or self.pull(number)["head"]["sha"], [])
        status = "completed" if conclusion else "in_progress"
        output = {"title": None, "summary": None, "text": None, **output}
        runs.append({"id": len(runs) + 1, "name": name, "status": status, "conclusion": conclusion, "output": output})
        return runs[-1]

    def review(self, login, state, body="", number=1, comments=()):
        pull, user = self.pull(number), {"login": login, "type": "Bot" if "[bot]" in login else "User"}
        review = {"user": user, "state": state, "body": body, "commit_id": pull["head"]["sha"], "comments": comments}
        pull["reviews"].append({"id": len(pull["reviews"]) + 1, **review})
        return pull["reviews"][-1]

    def squash(self, number=1, by="payments", message="Squashed", named=True):
        """Squashes and deletes the branch. Without `named` the new commit is not told."""
        pull = self.pull(number)
        head, base = pull["head"]["sha"], pull["base"]["ref"]
        tree = repos.git(self.remote, "merge-tree", "--write-tree", base, head)
        commit = repos.git(self.remote, *MERGER, "commit-tree", tree, "-p", base, "-m", message)
        repos.git(self.remote, "update-ref", f"refs/heads/{base}", commit)
        repos.git(self.remote, "update-ref", f"refs/pull/{number}/head", head)
        repos.git(self.remote, "branch", "-D", pull["head"]["ref"])
        pull.update(state="closed", merged=True, merged_by={"login": by}, merge_commit_sha=commit if named else None)
        return commit

    def answer(self, method, address, headers, sent):
        path, query = urlsplit(address).path, dict(parse_qsl(urlsplit(address).query))
        for pattern, reply in list(self.replies.items()):
            if re.search(pattern, f"{method} {path}"):
                return reply
        if headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}, {}
        match method, *path.split("/")[1:]:
            case "GET", "repos", "acme", "shop":
                return 200, self.about, {}
            case _, "repos", "acme", "shop", "pulls", *rest:
                return self._pulls(method, rest, query, sent)
            case "GET", "repos", "acme", "shop", "commits", commit, "status":
                return _page(self.statuses.get(commit, []), query, "statuses")
            case "GET", "repos", "acme", "shop", "commits", commit, "check-runs":
                return _page(self.runs.get(commit, []), query, "check_runs")
            case "GET", "repos", "acme", "shop", "collaborators", login, "permission" if login in ACCESS:
                return 200, {"permission": ACCESS[login]}, {}
        return 404, {"message": "Not Found"}, {}

    def _pulls(self, method, rest, query, sent):
        pull = self.pull(int(rest[0])) if rest else None
        match method, *rest:
            case ("GET",):
                listed = [self.pull(p["number"]) for p in self.pulls if f"acme:{p['head']['ref']}" == query["head"]]
                return _page([{k: v for k, v in p.items() if not k.startswith("merge")} for p in listed], query)
            case ("POST",):
                return self._open(**sent)
            case "PATCH" | "GET", _:
                pull.update(sent)
                return 200, pull, {}
            case "GET", _, "reviews":
                return _page(pull["reviews"], query)
            case "GET", _, "reviews", review, "comments":
                return _page(pull["reviews"][int(review) - 1]["comments"], query)
            case "PUT", _, "merge" if sent["sha"] != pull["head"]["sha"]:
                return 409, {"message": "Head branch was modified. Review and try the merge again."}, {}
            case "PUT", _, "merge" if sent["merge_method"] == "rebase":
                refusal = "Base branch requires signed commits. Rebase merges cannot be automatically signed by GitHub"
                return 405, {"message": refusal}, {}
            case "PUT", _, "merge" if sent["merge_method"] == "squash":
                message = f"{sent['commit_title']}\n\n{sent['commit_message']}"
                return 200, {"merged": True, "sha": self.squash(pull["number"], "relay", message)}, {}
        return 405, {"message": "That is not allowed on this repository."}, {}

    def _open(self, head, base, title, body):
        if any(pull["head"]["ref"] == head and pull["state"] == "open" for pull in self.pulls):
            return 422, {"message": "Validation Failed", "errors": [{"message": "A pull request already exists."}]}, {}
        number = len(self.pulls) + 1
        pull = {"number": number, "html_url": f"{self.url}/acme/shop/pull/{number}", "title": title, "body": body}
        pull |= {"state": "open", "head": {"ref": head}, "base": {"ref": base}, "user": {"login": "relay"}}
        # Until the merge, this names a trial merge that is on no branch.
        pull |= {"merged": False, "mergeable": True, "mergeable_state": "clean", "merge_commit_sha": "7" * 40}
        self.pulls.append({**pull, "reviews": []})
        self.after_opening()
        return 201, self.pull(number), {}


def _page(items, query, key=None):
    page = int(query.get("page", 1))
    part, more = items[(page - 1) * PAGE : page * PAGE], len(items) > page * PAGE
    link = {"Link": f'<?page={page + 1}>; rel="next"'} if more else {}
    return 200, {key: part, "total_count": len(items)} if key else part, link


@pytest.fixture
def github():
    standin = GitHub()
    yield standin
    standin.close()
