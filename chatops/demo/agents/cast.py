"""Finds the script for a request."""

from chatops.demo.agents.banners import French, German
from chatops.demo.agents.prices import FreeDelivery, Vouchers
from chatops.demo.agents.readback import read_back
from chatops.demo.agents.retries import Retries
from chatops.demo.agents.script import Json, Script, revise
from chatops.demo.agents.stock import Stock
from chatops.demo.agents.wishlists import Wishlists
from chatops.demo.agents.wording import Wording
from relay_events.agents.registry import PROGRAMS

SCRIPTS: tuple[type[Script], ...] = (Wording, German, French, Retries, Stock, Wishlists, FreeDelivery, Vouchers)


def respond(request: Json) -> Json:
    # A follow-up's prompt ends with that of the lane which it follows.
    script = next((each for each in SCRIPTS if request["lane"]["prompt"].endswith(each.prompt)), None)
    if request["stage"] == "readback":
        return read_back(request, (script or Script)(request))
    if script is None:
        advice = f'In relay.toml, use = "{next(iter(PROGRAMS))}".'
        return revise(f"The demo's agents are scripted, and know only its own prompts. {advice}")
    report: Json = getattr(script(request), request["stage"])()
    return report
