"""Signs in as a GitHub App, whose tokens last an hour."""

import time
from collections.abc import Callable

from relay_events.forges.rest import Rest
from relay_events.forges.terms import ForgeError, ForgeModel, read

RENEWED_AFTER = 45 * 60
_ALLOWED_SKEW = 60
_PROOF_LASTS = 9 * 60


class _Installation(ForgeModel):
    id: int


class _Grant(ForgeModel):
    token: str


class AppToken:
    """Gives a token for one repository, and a new one before that expires. The key itself is never sent."""

    def __init__(self, api: str, repository: str, app: str, key: str, clock: Callable[[], float] = time.time) -> None:
        self._repository, self._app, self._clock = repository, app, clock
        # A file of variables cannot hold a line break.
        self._key = key.replace("\\n", "\n")
        self._as_app = Rest(api, self._proof, clock)
        self._token, self._good_until = "", 0.0

    def __call__(self) -> str:
        if (now := self._clock()) >= self._good_until:
            self._token, self._good_until = self._grant(), now + RENEWED_AFTER
        return self._token

    def _grant(self) -> str:
        try:
            installation = read(_Installation, self._as_app.get(f"/repos/{self._repository}/installation"))
            path, name = f"/app/installations/{installation.id}/access_tokens", self._repository.partition("/")[2]
            return read(_Grant, self._as_app.send("POST", path, repositories=[name])).token
        except ForgeError as error:
            if error.status == 401:
                mend = "Check RELAY_FORGE_APP_ID, RELAY_FORGE_APP_KEY and this machine's clock."
                raise ForgeError("forge_token", f"GitHub does not accept the app's key. {mend}") from None
            if error.status == 404:
                cause = f"The GitHub App {self._app} is not installed on {self._repository}."
                raise ForgeError("forge_token", f"{cause} Install it there.") from None
            raise

    def _proof(self) -> str:
        import jwt  # It is slow to load, and only an app needs it.

        now = int(self._clock())
        claims = {"iss": self._app, "iat": now - _ALLOWED_SKEW, "exp": now + _PROOF_LASTS}
        try:
            return jwt.encode(claims, self._key, algorithm="RS256")
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            cause = "RELAY_FORGE_APP_KEY is not an RSA private key."
            raise ForgeError("forge_token", f"{cause} Put the text of the app's .pem file in it.") from None
