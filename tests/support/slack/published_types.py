"""Has TypeScript check the blocks and views that the tests draw against @slack/types, which Slack publishes.

The types know keys and kinds, but no lengths: those are in `block_kit`.
"""

import json
import re
import subprocess
import tempfile
from pathlib import Path

from tests.support.tools import require

SEEN = set()
_FREE = {"text", "value", "block_id", "action_id", "alt_text", "url", "image_url", "initial_value", "private_metadata"}


def note_blocks(blocks, seen=SEEN):
    seen.update(f"({json.dumps(_form(block))}) satisfies KnownBlock;" for block in blocks)


def note_view(view, seen=SEEN):
    """A view's own type lets any block pass, so its blocks are checked one by one."""
    seen.add(f"({json.dumps(_form(view | {'blocks': []}))}) satisfies View;")
    note_blocks(view["blocks"], seen)


def objections(seen):
    """What TypeScript says, by the line that it is about."""
    tsc = require("slack-tsc").resolve()
    lines = ['import type { KnownBlock, View } from "@slack/types";', *sorted(seen)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "node_modules").symlink_to(tsc.parents[2])
        Path(folder, "drawn.ts").write_text("\n".join(lines))
        options = ["--noEmit", "--strict", "--skipLibCheck", "--lib", "es2020", "--module", "node16"]
        done = subprocess.run([tsc, *options, "drawn.ts"], cwd=folder, capture_output=True, text=True, check=False)
    found = {lines[int(line) - 1]: said for line, said in re.findall(r"(?m)^drawn\.ts\((\d+),\d+\): (.*)", done.stdout)}
    assert found or done.returncode == 0, done.stdout + done.stderr
    return found


def _form(node, key=""):
    """Without its words and repeats, so that thousands of blocks come down to a few forms."""
    if isinstance(node, dict):
        return {name: _form(each, name) for name, each in node.items()}
    if isinstance(node, list):
        return [json.loads(form) for form in sorted({json.dumps(_form(each)) for each in node})]
    return "" if key in _FREE and isinstance(node, str) else node
