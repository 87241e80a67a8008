"""From any merged line to its story. Files come from git, by revision: a path never touches the disk."""

from aiohttp import web

from chatops.web.highlight import highlight
from chatops.web.visit import Visit, threaded
from relay_events.errors import Refused

FILES_SHOWN = 500
LINES_SHOWN = 5000
routes = web.RouteTableDef()


@routes.get("/code")
@threaded
def code(visit: Visit) -> web.Response:
    relay, path, asked = visit.relay, visit.query.get("path"), visit.query.get("rev")
    rev = relay.repo.resolve(asked) if asked else relay.bases.current.tip()
    if rev is None:
        raise Refused("unknown_revision", f"There is no revision {asked} in this repository. Check it, or fetch it.")
    files = relay.repo.files(rev)
    if not path:
        words = visit.query.get("search", "").casefold().split()
        found = [file for file in files if all(word in file.casefold() for word in words)]
        return visit.page("files.html", rev=rev, files=found, most=FILES_SHOWN, search=" ".join(words))
    if path not in files:
        raise Refused("unknown_file", f"There is no file {path} at {rev[:10]}. Find it under Code.")
    return _file(visit, path, rev)


def _file(visit: Visit, path: str, rev: str) -> web.Response:
    explainer, number = visit.relay.explainer, visit.number("line")
    first = (max(number or 1, 1) - 1) // LINES_SHOWN * LINES_SHOWN
    every = explainer.blame(path, rev)
    lines = every[first : first + LINES_SHOWN]
    texts = [visit.relay.masker.mask(line["text"].removesuffix("\n")) for line in lines]
    return visit.page(
        "file.html",
        path=path,
        rev=rev,
        lines=list(zip(lines, highlight(path, texts), strict=True)),
        later=first + LINES_SHOWN + 1 if len(every) > first + LINES_SHOWN else None,
        story=explainer.why(path, range(number, number + 1), rev)[0] if number else None,
    )
