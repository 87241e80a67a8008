"""A `command` agent that does what a test has scripted. See `Project.script`.

The suite starts it thousands of times. Loading `json` and `subprocess` would take twice as long as all the rest, so
it uses the C functions beneath them.
"""

import _json
import os
import sys
import time

SIGPIPE = 13


class Parsing:
    strict, object_hook, object_pairs_hook = True, None, None
    parse_int, parse_float, parse_constant = int, float, float


def from_json(text):
    return _json.make_scanner(Parsing)(text, 0)[0]


def to_json(value):
    encoder = _json.make_encoder(None, None, _json.encode_basestring_ascii, None, ": ", ", ", False, False, True)
    return "".join(encoder(value, 0))


def shell(line):
    """Run the line, and give its exit code and all that it printed."""
    reading, writing = os.pipe()
    streams = [(os.POSIX_SPAWN_DUP2, writing, stream) for stream in (1, 2)]
    child = os.posix_spawn("/bin/sh", ["/bin/sh", "-c", line], os.environ, file_actions=streams, setsigdef=[SIGPIPE])
    os.close(writing)
    with open(reading) as pipe:
        printed = pipe.read()
    return f"exit {os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])}: {printed}"


request = from_json(sys.stdin.read())
folder, stage, lane, fork = sys.argv[1], request["stage"], request["lane"], request["fork"]
try:
    with open(f"{folder}/requests.jsonl", "a") as seen:
        seen.write(to_json({**request, "argv": sys.argv[2:], "cwd": os.getcwd()}) + "\n")
except OSError:
    pass  # The sandbox does not allow it.
with open(f"{folder}/scripts.json") as file:
    scripts = from_json(file.read())
script = next((steps for prompt, steps in scripts.items() if lane["prompt"].startswith(prompt)), {})

if fork:
    step = script.get("forks", {}).get(fork["key"], {})
elif stage == "readback":
    step = script.get("readback", {}).get(request["said"], {"exit": 1})
elif steps := script.get(sys.argv[2] if sys.argv[2:] else stage):
    step = steps[min(request["attempt"], len(steps)) - 1]
else:
    step = {"write": {f"lane{lane['number']}.txt": lane["prompt"] + "\n"}} if stage == "build" else {}

while "await" in step and not os.path.exists(f"{folder}/{step['await']}"):
    time.sleep(0.02)
answers = [each["text"] for each in request["answers"]]
answer = answers[-1] if answers else ""
for name, text in step.pop("write", {}).items():
    if text is None:
        if os.path.lexists(name):
            os.remove(name)
        continue
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    with open(name, "w") as file:
        file.write(text.replace("$ANSWER", answer).replace("$EVERY_ANSWER", "\n".join(answers)))
if "shell" in step:
    step.setdefault("summary", shell(step["shell"]))
if "print" in step:
    print(step["print"], flush=True)
if "hang" in step:
    time.sleep(600)
if "exit" in step:
    sys.exit(step["exit"])

report = {"verdict": "ask" if "question" in step else "pass", "summary": f"{stage} done"}
if stage == "review":
    count = len(request["contract"]["requirements"])
    report["scorecard"] = [{"requirement": n + 1, "met": True, "evidence": "seen"} for n in range(count)]
print(to_json({**report, **step}))
