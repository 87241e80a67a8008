"""A terminal cannot show pictures, so they are written where a viewer can."""

from chatops.cli.output import one_line, safe
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError
from relay_events.pictures import picture_format
from relay_events.projections.shapes import Card


def picture_lines(relay: Relay, card: Card) -> list[str]:
    named = [(f"Option {o['number']}", picture) for o in card["options"] for picture in o["pictures"]]
    named += [(x["title"], x["evidence"]) for x in card["exhibits"] if x["kind"] == "picture"]
    named += [(x["title"], x["picture"]) for x in card["exhibits"] if "picture" in x]
    lines = [safe(f"  {one_line(title)} as a picture: {_saved(relay, name)}") for title, name in named]
    return ["", *lines] if lines else []


def _saved(relay: Relay, name: str) -> str:
    try:
        data = relay.journal.evidence.get(name)
    except RelayError as error:
        return error.message
    if data is None:
        return "erased, or not on this machine"
    path = relay.folder / "pictures" / f"{name[:16]}.{picture_format(data)}"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)
    return str(path)
