"""The stand-in's HTTP side: tokens, scopes, faults, and the record of calls."""

import asyncio
import json
import math
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.slack import api_directory, api_messages, api_views  # noqa: F401 (they fill METHODS)
from tests.support.slack.block_kit import Refusal
from tests.support.slack.methods import METHODS, Arguments, Method
from tests.support.slack.workspace import APP_TOKEN, BOT_TOKEN


@dataclass
class Call:
    """`error` is None if it took effect. `fault` names what was done to it, if anything."""

    method: str
    arguments: dict = field(repr=False)
    fault: str
    error: str | None = None
    detail: dict = field(default_factory=dict)


class Server:
    def __init__(self, space):
        self.space = space
        self.crashes = []
        self._runner, self._port = None, 0

    async def start(self):
        """After a stop it comes back on the same port."""
        app = web.Application(client_max_size=50_000_000)
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_post("/respond/{grant}", self._respond)
        app.router.add_post("/upload/{file}", self._upload)
        app.router.add_get("/files/{file}", self._download)
        app.router.add_get("/sign-in/{file}", self._sign_in)
        app.router.add_get("/socket", self.space.sockets.serve)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port).start()
        self._port = self._runner.addresses[0][1]
        self.space.url = f"http://127.0.0.1:{self._port}"

    async def stop(self):
        if runner := self._runner:
            self._runner = None
            for site in list(runner.sites):
                await site.stop()
            await self.space.sockets.abort()
            await runner.cleanup()

    async def _api(self, request):
        name = request.match_info["method"]
        body = await request.json() if request.content_type == "application/json" and request.can_read_body else None
        given = Arguments({**request.query, **(body or await request.post())})
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        wanted = APP_TOKEN if name == "apps.connections.open" else BOT_TOKEN
        if name not in METHODS:
            return web.json_response({"ok": False, "error": "unknown_method"})
        if token != wanted:
            error = "not_allowed_token_type" if token in {APP_TOKEN, BOT_TOKEN} else "invalid_auth"
            return web.json_response({"ok": False, "error": error if token else "not_authed"})
        return await self._answer(request, name, METHODS[name], given)

    async def _respond(self, request):
        given = Arguments(await request.json(), grant=request.match_info["grant"])
        return await self._answer(request, "response_url", Method(api_messages.respond, 600, None), given, refused=404)

    async def _answer(self, request, name, method, given, refused=200):
        with self.space.lock:
            bucket = given.get("channel") if name == "chat.postMessage" else None
            fault = self.space.faults.for_call(name, method.per_minute, bucket)
            self.space.calls.append(call := Call(name, dict(given), fault.kind))
            if fault.kind == "limit":
                call.error = "ratelimited"
                # Slack sends whole seconds; fractions keep tests short.
                wait = {"Retry-After": f"{math.ceil(fault.value * 100) / 100:g}"}
                return web.json_response({"ok": False, "error": call.error}, status=429, headers=wait)
            if fault.kind == "status":
                call.error = f"http_{fault.value}"
                return web.Response(status=fault.value, text="<h1>Server error</h1>", content_type="text/html")
            reply = {"ok": False, "error": fault.value} if fault.kind == "refuse" else self._run(method, given)
            if not reply["ok"]:
                call.error, call.detail = reply["error"], reply
            text = json.dumps(reply)
            if fault.kind == "double":
                self._run(method, given)
            headers = {"x-oauth-scopes": ",".join(sorted(self.space.scopes))}
        if fault.kind == "delay":
            await asyncio.sleep(fault.value)
        if fault.kind == "lose" and request.transport:
            request.transport.abort()
        return web.json_response(text=text, headers=headers, status=200 if reply["ok"] else refused)

    def _run(self, method, given):
        try:
            if method.scope:
                self.space.require(method.scope)
            return {"ok": True, **method.run(self.space, given)}
        except Refusal as refusal:
            return {"ok": False, "error": refusal.error, **refusal.more}
        except Exception as crash:
            self.crashes.append(crash)  # raised when the stand-in closes, lest it pass for an injected fault
            raise

    async def _upload(self, request):
        file, content = self.space.files.get(request.match_info["file"]), await request.read()
        if file is None or len(content) != file.json["size"]:
            raise web.HTTPBadRequest
        file.content = content
        return web.Response(text=f"OK - {len(content)}")

    async def _download(self, request):
        if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}" or "files:read" not in self.space.scopes:
            return await self._sign_in(request)
        if (file := self.space.files.get(request.match_info["file"])) is None:
            raise web.HTTPNotFound
        return web.Response(body=file.content, content_type=file.json["mimetype"])

    async def _sign_in(self, request):
        return web.Response(text="<h1>Sign in</h1>", content_type="text/html")
