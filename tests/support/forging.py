"""Alters a bundle's log, as someone who wants to hide something would."""

import hashlib
import json


def read(bundle):
    return (bundle / "log.jsonl").read_bytes().splitlines()


def write(bundle, lines):
    (bundle / "log.jsonl").write_bytes(b"".join(line + b"\n" for line in lines))


def first_position(line):
    return json.loads(line)["events"][0]["position"]


def rehash(bundle, commits):
    """Writes these commits with a chain and a head that fit."""
    lines, last = [], "0" * 64
    for commit in commits:
        lines.append(json.dumps({**commit, "prev": last}, ensure_ascii=False, separators=(",", ":")).encode())
        last = hashlib.sha256(lines[-1]).hexdigest()
    write(bundle, lines)
    (bundle / "head").write_text(f"{len(lines)}:{last}\n")


def edit(bundle, kind, lane, change):
    """Changes each such event of the lane in place, mends the chain, and gives the first one's position."""
    commits = [json.loads(line) for line in read(bundle)]
    events = [e for commit in commits for e in commit["events"] if e["type"] == kind and e["lanes"] == [lane]]
    for event in events:
        change(event)
    rehash(bundle, commits)
    return events[0]["position"]
