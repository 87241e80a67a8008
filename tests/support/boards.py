"""Boards as an outside agent writes them."""

import json

from tests.support.project import PEOPLE

CODEOWNERS = "/pay/ @acme/payments\n"
DOT = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de"
    "0000000c49444154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082"
)


def shop(project, **settings):
    project.create({"CODEOWNERS": CODEOWNERS, "pay/retry.py": "A = 1\nTRIES = 5\n"}, people=PEOPLE, **settings)
    (project.root / "shot.png").write_bytes(DOT)
    return project


def question(title="How many tries?", **more):
    options = [{"label": "Three"}, {"label": "Five"}]
    return {"kind": "decide", "title": title, "options": options, "paths": ["pay/retry.py"], **more}


def board(*questions):
    return {"title": "Retries", "questions": list(questions) or [question()]}


def saved(project, content):
    path = project.stage / "board.json"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path
