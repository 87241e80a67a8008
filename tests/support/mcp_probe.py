"""An MCP server whose one tool, `look`, tells where it runs and with which variables."""

import json
import os
import sys
from pathlib import Path

for line in sys.stdin:
    call = json.loads(line)
    seen = {"cwd": str(Path.cwd()), "arguments": sys.argv[1:], "env": [f"{k}={v}" for k, v in os.environ.items()]}
    answers = {
        "initialize": {
            "protocolVersion": call.get("params", {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "probe", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "look", "description": "Looks.", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": json.dumps(seen)}]},
    }
    if "id" in call:
        known = call["method"] in answers
        answer = {"result": answers[call["method"]]} if known else {"error": {"code": -32601, "message": "Unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], **answer}), flush=True)
