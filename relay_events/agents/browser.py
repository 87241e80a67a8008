"""Gives a reviewer a browser: Playwright's MCP server, driving the machine's Chromium."""

import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from relay_events.errors import Refused
from relay_events.extras import not_installed

_CHROMIUMS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


def server_command(chromium: str | None, screenshots: Path) -> tuple[str, ...]:
    """Write the command that starts the server. It runs in `screenshots`, so no file of the lane's is loaded."""
    if not find_spec("playwright"):
        raise Refused("no_browser", f"checks.app needs Playwright, and {not_installed('browser')}.")
    names = [str(Path(chromium).expanduser())] if chromium else _CHROMIUMS
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        cause = f"checks.app needs a browser, and {chromium or 'Chromium'} was not found."
        raise Refused("no_browser", f"{cause} Install Chromium, or give its path as `browser` under [checks].")
    server = (sys.executable, "-m", "playwright", "mcp", "--headless", "--isolated", "--ignore-roots")
    # Chromium's own sandbox cannot start inside Relay's, or as root.
    options = ("--no-sandbox", "--executable-path", program, "--output-dir", str(screenshots))
    return ("/bin/sh", "-c", 'cd "$0" && exec "$@"', str(screenshots), *server, *options)
