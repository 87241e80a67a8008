"""A stand-in for the part of GitHub's API that Relay uses, over a bare repository.

Each call, and each of its own replies, is held to GitHub's published description. The fixture fails on any fault.
"""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest

from tests.support import github_description as description
from tests.support import repos
from tests.support.github_issues import Issues, account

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
    """`replies` maps a pattern of "METHOD path" to a (status, body, headers) that takes the place of the true one.

    With `has_queue` a merge joins the `queue`. `app_key` is the public key of the app that is installed.
    `teams` has the logins of each team of acme, and `profiles` and `verified` each login's addresses.
    """

    def __init__(self, tls=None):
        self.remote, self.pulls, self.calls, self.replies = None, [], [], {}
        self.runs, self.statuses, self.after_opening = {}, {}, lambda: None
        self.faults, self.tokens, self.app_key = [], [TOKEN], None
        self.required, self.rules, self.workflows, self.has_queue, self.queue, self.merges = [], [], [], False, [], []
        self.teams, self.profiles, self.verified = {}, {}, {}
        self.about = {"permissions": {"push": True}, "allow_squash_merge": True, "allow_rebase_merge": False}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.standin, self._server.handle_error = self, lambda *_: None
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.issues = Issues(self.url)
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
        pull = self.pull(number)
        review = {"id": len(pull["reviews"]) + 1, "user": account(login), "state": state, "body": body}
        pull["reviews"].append({**review, "commit_id": pull["head"]["sha"]})
        for comment in comments:
            own = {"id": len(pull["lines"]) + 1, "user": account(login), "pull_request_review_id": review["id"]}
            pull["lines"].append({**own, **comment})
        return pull["reviews"][-1]

    def squash(self, number=1, by="payments", message="Squashed", named=True, as_merge=False):
        """Squashes, or makes a merge commit, and deletes the branch. Without `named` the new commit is not told."""
        pull = self.pull(number)
        head, base = pull["head"]["sha"], pull["base"]["ref"]
        tree = repos.git(self.remote, "merge-tree", "--write-tree", base, head)
        parents = ("-p", base, "-p", head) if as_merge else ("-p", base)
        commit = repos.git(self.remote, *MERGER, "commit-tree", tree, *parents, "-m", message)
        repos.git(self.remote, "update-ref", f"refs/heads/{base}", commit)
        repos.git(self.remote, "update-ref", f"refs/pull/{number}/head", head)
        repos.git(self.remote, "branch", "-D", pull["head"]["ref"])
        self.queue[:] = [each for each in self.queue if each != number]
        pull.update(state="closed", merged=True, merged_by={"login": by}, merge_commit_sha=commit if named else None)
        return commit

    def answer(self, method, address, headers, sent):
        path, query = urlsplit(address).path, dict(parse_qsl(urlsplit(address).query))
        for pattern, reply in list(self.replies.items()):
            if re.search(pattern, f"{method} {path}"):
                return reply
        token = (headers["Authorization"] or "").removeprefix("Bearer ")
        if path.endswith(("/installation", "/access_tokens")):
            status, data, more = *self._for_app(method, token), {}
        elif token not in self.tokens:
            return 401, {"message": "Bad credentials"}, {}
        elif path == "/graphql" and "login" in sent["variables"]:
            addresses = self.verified.get(sent["variables"]["login"], [])
            return 200, {"data": {"user": {"organizationVerifiedDomainEmails": addresses}}}, {}
        elif path == "/graphql":
            return 200, self._graphql(sent["query"], int(sent["variables"]["id"].removeprefix("PR_"))), {}
        else:
            status, data, more = self._route(method, path, query, sent)
        if description.FILE.exists():
            data, faults = description.whole_reply(method, path, status, data)
            faults = [*description.request_faults(method, path, query, sent), *faults]
            self.faults += [f"{method} {path}: {fault}" for fault in faults]
        return status, data, more

    def _for_app(self, method, proof):
        try:
            claims = jwt.decode(proof, self.app_key, ["RS256"], issuer="4711", options={"verify_iat": False})
        except jwt.PyJWTError:
            return 401, {"message": "A JSON web token could not be decoded"}
        assert claims["exp"] - claims["iat"] <= 600
        if method == "GET":
            return 200, {"id": 7}
        self.tokens.append(f"installation-token-{len(self.calls)}")
        return 201, {"token": self.tokens[-1]}

    def _graphql(self, query, number):
        if "dequeuePullRequest" in query:
            self.queue.remove(number)
            return {"data": {"dequeuePullRequest": {"clientMutationId": None}}}
        return {"data": {"node": {"isInMergeQueue": number in self.queue}}}

    def _route(self, method, path, query, sent):
        match method, *path.removeprefix("/repos/acme/shop").split("/")[1:]:
            case ("GET",):
                return 200, self.about, {}
            case "GET", "user":
                return 200, account("relay"), {}
            case "GET", "users", login if login in self.profiles:
                return 200, {**account(login), "email": self.profiles[login]}, {}
            case "GET", "orgs", "acme", "teams", team, "members" if team in self.teams:
                return _page([*map(account, self.teams[team])], query)
            case "GET", "teams":
                rights = {team: "pull" if team == "readers" else "push" for team in self.teams}
                listed = [{"id": 1, "name": team.title(), "slug": team, "permission": rights[team]} for team in rights]
                return _page(listed, query)
            case _, "pulls", *rest:
                return self._pulls(method, rest, query, sent)
            case _, "issues", *rest:
                status, data = self.issues.answer(method, rest, query, sent)
                return _page(data, query) if isinstance(data, list) else (status, data, {})
            case "GET", "commits", commit, "status":
                return _page(self.statuses.get(commit, []), query, "statuses")
            case "GET", "commits", commit, "check-runs":
                return _page(self.runs.get(commit, []), query, "check_runs")
            case "GET", "actions", "runs":
                return _page(self.workflows, query, "workflow_runs")
            case "GET", "branches", _:
                return 200, {"protection": {"required_status_checks": {"contexts": self.required}}}, {}
            case "GET", "rules", "branches", _:
                return _page(self.rules, query)
            case "GET", "collaborators", login, "permission" if login in ACCESS:
                return 200, {"permission": ACCESS[login]}, {}
        return 404, {"message": "Not Found"}, {}

    def _pulls(self, method, rest, query, sent):
        pull = self.pull(int(rest[0])) if rest else None
        match method, *rest:
            case ("GET",):
                listed = [self.pull(p["number"]) for p in self.pulls if f"acme:{p['head']['ref']}" == query["head"]]
                return _page([_shown(each, brief=True) for each in listed], query)
            case ("POST",):
                return self._open(**sent)
            case "PATCH" | "GET", _:
                pull.update(sent)
                return 200, _shown(pull), {}
            case "GET", _, "reviews":
                return _page(pull["reviews"], query)
            case "GET", _, "reviews", review, "comments":
                return _page([each for each in pull["lines"] if each["pull_request_review_id"] == int(review)], query)
            case "GET", _, "comments":
                return _page(pull["lines"], query)
            case "POST", _, "comments", thread, "replies":
                reply = {"in_reply_to_id": int(thread), "path": pull["lines"][int(thread) - 1]["path"], **sent}
                self.review("relay", "COMMENTED", number=pull["number"], comments=[reply])
                return 201, pull["lines"][-1], {}
            case "POST", _, "requested_reviewers":
                pull["requested_reviewers"] += map(account, sent["reviewers"])
                return 201, _shown(pull, brief=True), {}
            case "PUT", _, "merge":
                status, said = self._merge(pull, **sent)
                return status, {"merged": True, "sha": said} if status == 200 else {"message": said}, {}
            case "PUT", _, "merge-async":
                self.merges.append(self._merge_or_queue(pull, **sent))
                return 202, {"status": "pending", "details": {"uuid": str(len(self.merges))}}, {}
            case "GET", _, "merge-async", uuid:
                return 200, self.merges[int(uuid) - 1], {}
        return 405, {"message": "That is not allowed on this repository."}, {}

    def _merge_or_queue(self, pull, merge_action="default", **how):
        if self.has_queue and merge_action != "direct_merge" and how["sha"] == pull["head"]["sha"]:
            self.queue.append(pull["number"])
            return {"status": "enqueued", "details": {"message": "Pull request is in the merge queue."}}
        status, said = self._merge(pull, **how)
        if status == 200:
            return {"status": "merged", "details": {"message": "Pull request was merged.", "sha": said}}
        return {"status": "failed", "details": {"message": said}}

    def _merge(self, pull, sha, merge_method="merge", commit_title="", commit_message=""):
        """As for an administrator's token, it passes any queue by."""
        if sha != pull["head"]["sha"]:
            return 409, "Head branch was modified. Review and try the merge again."
        if merge_method == "rebase":
            return 405, "Base branch requires signed commits. Rebase merges cannot be automatically signed by GitHub"
        if merge_method == "squash":
            return 200, self.squash(pull["number"], "relay", f"{commit_title}\n\n{commit_message}")
        return 405, "Merge commits are not allowed on this repository."

    def _open(self, head, base, title, body):
        if any(pull["head"]["ref"] == head and pull["state"] == "open" for pull in self.pulls):
            return 422, {"message": "Validation Failed", "errors": [{"message": "A pull request already exists."}]}, {}
        number = len(self.pulls) + 1
        pull = {"number": number, "html_url": f"{self.url}/acme/shop/pull/{number}", "title": title, "body": body}
        pull |= {"state": "open", "head": {"ref": head}, "base": {"ref": base}, "user": account("relay")}
        # Until the merge, this names a trial merge that is on no branch.
        pull |= {"merged": False, "mergeable": True, "mergeable_state": "clean", "merge_commit_sha": "7" * 40}
        self.pulls.append({**pull, "node_id": f"PR_{number}", "requested_reviewers": [], "reviews": [], "lines": []})
        self.after_opening()
        return 201, _shown(self.pull(number)), {}


def _shown(pull, brief=False):
    hidden = ("reviews", "lines", *(("merged", "merged_by", "mergeable", "mergeable_state") if brief else ()))
    return {name: value for name, value in pull.items() if name not in hidden}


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
    assert standin.faults == []
