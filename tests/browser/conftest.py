import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import tools, voices
from tests.support.track import CALLS_NOBODY, ready, serve  # noqa: F401

PATIENCE_MS = 90_000
# This list takes the place of Playwright's own, so it has those of its entries that keep Chromium off the network.
# The rest stop Chromium from drawing toolbars and starting processes that no test uses.
UNUSED_FEATURES = (
    "AimEnabled,DestroyProfileOnBrowserClose,HttpsUpgrades,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,"
    "OptimizationHints,PaintHolding,PreconnectToSearch,InitialWebUI,PreloadTopChromeWebUI,RenderDocument,"
    "SpareRendererForSitePerProcess,WebUIOmniboxAimPopup,WebUIOmniboxPopup,WebUIReloadButton"
)
DESKTOP = {"viewport": {"width": 1100, "height": 700}, "reduced_motion": "reduce"}


@pytest.fixture(scope="package")
def chromium(tmp_path_factory):
    """A file is its microphone. Playwright holds this thread's event loop, so it must not outlive the package."""
    said = tmp_path_factory.mktemp("microphone") / "said.wav"
    said.write_bytes(voices.saved(voices.spoken("Show the total price."), rate=48_000))
    microphone = ("--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={said}")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        flags = [*CALLS_NOBODY, *microphone, "--disable-software-rasterizer", f"--disable-features={UNUSED_FEATURES}"]
        browser = playwright.chromium.launch(executable_path=tools.require("chromium"), args=flags)
        yield browser
        browser.close()


@pytest.fixture
def browse(chromium, serve):  # noqa: F811
    """Opens the track, signed in by a link. The test fails on any console error, or request to another host."""
    contexts, faults = [], []

    def visit(link, *, outage=False, refusals=False, **options):
        contexts.append(context := chromium.new_context(**DESKTOP | options))
        context.set_default_timeout(PATIENCE_MS)
        home = link.partition("/signin/")[0] + "/"

        def logged(message):
            expected = (outage and "net::ERR_" in message.text) or (refusals and "status of 40" in message.text)
            if message.type == "error" and not expected:
                faults.append((message.text, message.location["url"]))

        context.on("console", logged)
        context.on("weberror", lambda error: faults.append(error.error.stack))
        context.on("request", lambda request: request.url.startswith((home, "data:")) or faults.append(request.url))
        context.request.post(link, max_redirects=0)
        page = context.new_page()
        page.goto(home)
        ready(page)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
