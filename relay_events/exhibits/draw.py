"""The program that draws. It reads a list of kinds and sources, and prints a line of JSON for each."""

import base64
import json
import os
import re
import resource
import sys
from tempfile import TemporaryFile

import vl_convert

from relay_events.exhibits import charts, diagrams
from relay_events.exhibits.drawing import Undrawable
from relay_events.text import shortened

_LONGEST_PICTURE_SIDE = 3000


def main() -> None:
    # Whoever started it ends it in time. This is for when they have died.
    resource.setrlimit(resource.RLIMIT_CPU, (seconds := 2 * int(sys.argv[1]) + 1, seconds))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    results = os.fdopen(os.dup(1), "w")
    for kind, source in json.load(sys.stdin):
        print(json.dumps(_result(kind, source)), file=results, flush=True)


def _result(kind: str, source: str) -> dict[str, str]:
    """Both libraries print some errors and go on, with a picture that lacks a part."""
    with TemporaryFile() as printed:
        os.dup2(printed.fileno(), 1)
        os.dup2(printed.fileno(), 2)
        causes = []
        try:
            drawing = charts.draw(source) if kind == "chart" else diagrams.draw(source)
            scale = min(2, _LONGEST_PICTURE_SIDE / max(drawing.width, drawing.height, 1))
            picture = vl_convert.svg_to_png(drawing.svg, scale=scale)
        except Exception as error:
            causes.append(str(error) if isinstance(error, Undrawable) else f"the library cannot take it: {error!r}")
        printed.seek(0)
        errors = re.findall(r"(?m)^(?:Error:|ERROR) *(.+)", printed.read(100_000).decode(errors="replace"))
    if causes := causes + errors[:1]:
        return {"cause": shortened(" ".join("; ".join(causes).split()), 400).rstrip(".")}
    return {"drawing": drawing.model_dump_json(exclude_defaults=True), "picture": base64.b64encode(picture).decode()}


if __name__ == "__main__":
    main()
