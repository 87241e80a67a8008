"""Evidence, by its hash: as it is, or drawn for a page. It is never served as anything that can run."""

import base64
import secrets

from aiohttp import web

from chatops import tables
from chatops.web import diffs
from chatops.web.visit import Visit, threaded
from relay_events.errors import Refused
from relay_events.exhibits.drawing import Drawing
from relay_events.pictures import picture_format

TAIL_LINES = 100
MOST_ROWS = 500
MOST_CHARACTERS = 200_000
EVIDENCE = "/evidence/{hash:[0-9a-f]{64}}"
_INERT = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
routes = web.RouteTableDef()


@routes.get(EVIDENCE)
@threaded
def raw(visit: Visit) -> web.Response:
    data = visit.relay.journal.evidence.get(visit.path["hash"])
    if data is None:
        raise Refused("unknown_evidence", "This evidence is not there. It may have been erased, on the record.")
    kind = picture_format(data)
    headers = {
        "Content-Security-Policy": _INERT,
        "Content-Type": f"image/{kind}" if kind else "text/plain; charset=utf-8",
    }
    if kind == "svg":
        # An img element draws it and runs none of its scripts. Opened by itself, it is only downloaded.
        headers |= {"Content-Type": "image/svg+xml", "Content-Disposition": 'attachment; filename="picture.svg"'}
    return web.Response(body=data, headers=headers)


@routes.get(f"{EVIDENCE}/{{shape:diff|output|table|text}}")
@threaded
def drawn(visit: Visit) -> web.Response:
    """`label` names it in the anchors of comments."""
    data, shape = visit.relay.journal.evidence.get(visit.path["hash"]), visit.path["shape"]
    text = "" if data is None else data.decode(errors="replace")
    lines = text.removesuffix("\n").split("\n")
    rows = tables.rows_of(text) if shape == "table" else []
    return visit.fragment(
        "parts/evidence.html",
        hash=visit.path["hash"],
        label=visit.query.get("label", ""),
        shape="gone" if data is None else "text" if shape == "table" and not rows else shape,
        diff=diffs.parse(text) if shape == "diff" else None,
        rows=rows[: MOST_ROWS + 1],
        text="\n".join(lines[-TAIL_LINES:])[-MOST_CHARACTERS:] if shape == "output" else text[:MOST_CHARACTERS],
        cut=_is_cut(shape, text, len(lines), len(rows)),
    )


@routes.get(f"{EVIDENCE}/drawing")
@threaded
def to_point_at(visit: Visit) -> web.Response:
    """Any evidence may be asked for here, so nothing in a drawing is trusted as markup."""
    drawing = Drawing.read(visit.relay.journal.evidence.get(visit.path["hash"]))
    if drawing is None:
        return visit.fragment("parts/evidence.html", shape="gone", cut=False, diff=None)
    picture, label = base64.b64encode(drawing.svg.encode()).decode(), visit.query.get("label", "")
    prefix = f"spot-{secrets.token_hex(4)}"
    return visit.fragment("parts/drawing.html", drawing=drawing, picture=picture, label=label, prefix=prefix)


def _is_cut(shape: str, text: str, lines: int, rows: int) -> bool:
    if rows:
        return rows > MOST_ROWS + 1
    return shape != "diff" and (len(text) > MOST_CHARACTERS or (shape == "output" and lines > TAIL_LINES))
