"""One request on standard input, one report on standard output."""

import json
import sys

from chatops.demo.agents.cast import respond

print(json.dumps(respond(json.load(sys.stdin.buffer))))
