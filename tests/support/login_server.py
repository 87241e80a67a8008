"""The sign-in servers of Claude Code, Codex and Google, behind a proxy on loopback that passes nothing on.

A refresh token works once, as the real ones do, and using it twice ends the login.
"""

import base64
import json
import ssl
import subprocess
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.tools import require

FILES = {"claude": ".claude/.credentials.json", "codex": ".codex/auth.json"}
HOURS = 8 * 3600


def jwt(**claims):
    parts = ({"alg": "none"}, claims, "unsigned")
    return ".".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)


class LoginServer(ThreadingHTTPServer):
    def __init__(self, use, home):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.use, self.file, self.lock = use, home / FILES[use], threading.Lock()
        self.issued, self.refused, self.seen = [], 0, []
        key, certificate = home / "key.pem", home / "certificate.pem"
        names = "subjectAltName=DNS:platform.claude.com,DNS:api.anthropic.com,DNS:oauth2.googleapis.com"
        request = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=a"]
        files = ["-addext", names, "-keyout", key, "-out", certificate]
        subprocess.run([require("openssl"), *request, *files], check=True, capture_output=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, key)
        url = f"http://127.0.0.1:{self.server_port}"
        self.env = {"https_proxy": url, "HTTPS_PROXY": url, "NO_PROXY": "127.0.0.1"}
        self.env |= {"NODE_EXTRA_CA_CERTS": str(certificate)} if use == "claude" else {}
        self.env |= {"CODEX_REFRESH_TOKEN_URL_OVERRIDE": f"{url}/oauth/token"}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A program that ends drops its connections."""

    def issue(self, seconds=HOURS):
        self.issued.append(jwt(exp=int(time.time() + seconds), n=len(self.issued)))
        return self.issued[-1], f"refresh-{len(self.issued)}"

    def log_in(self, seconds):
        """Save a login that lasts so long, by rename, as the person's own program would."""
        access, refresh = self.issue(seconds)
        if self.use == "claude":
            tokens = {"accessToken": access, "refreshToken": refresh, "expiresAt": int(1000 * (time.time() + seconds))}
            login = {"claudeAiOauth": {**tokens, "scopes": ["user:inference", "user:profile"]}}
            login["mcpOAuth"] = {"tracker": {"accessToken": "the-trackers-token"}}
        else:
            identity = jwt(**{"https://api.openai.com/auth": {"chatgpt_account_id": "a", "chatgpt_user_id": "u"}})
            tokens = {"id_token": identity, "access_token": access, "refresh_token": refresh, "account_id": "a"}
            login = {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": datetime.now(UTC).isoformat()}
        self.file.parent.mkdir(exist_ok=True)
        self.file.with_suffix(".new").write_text(json.dumps(login))
        self.file.with_suffix(".new").replace(self.file)


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as inner:
            _Handler(inner, self.client_address, self.server)

    def do_GET(self):
        self._send(404, {})

    def do_POST(self):
        body, server = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.server
        if self.headers["Host"] == "oauth2.googleapis.com":
            return self._send(200, {"access_token": "from-google", "expires_in": HOURS})
        if not self.path.endswith("/oauth/token"):
            return self._send(404, {})
        with server.lock:
            if f"refresh-{len(server.issued)}".encode() not in body or server.refused:
                server.refused += b"refresh-" in body
                return self._send(400, {"error": "invalid_grant"})
            access, refresh = server.issue()
        tokens = {"access_token": access, "refresh_token": refresh}
        return self._send(200, {**tokens, "expires_in": HOURS, "scope": "user:inference user:profile"})

    def _send(self, status, value):
        self.server.seen.append((self.headers["Host"], self.path, status))
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
