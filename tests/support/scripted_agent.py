"""A `command` agent that does what a test has scripted. See `Project.script`."""

import json
import os
import sys
import time

request = json.load(sys.stdin)
folder, stage, lane, fork = sys.argv[1], request["stage"], request["lane"], request["fork"]
try:
    with open(f"{folder}/requests.jsonl", "a") as seen:
        seen.write(json.dumps({**request, "argv": sys.argv[2:], "cwd": os.getcwd()}) + "\n")
except OSError:
    pass  # The sandbox does not allow it.
with open(f"{folder}/scripts.json") as file:
    script = next((steps for prompt, steps in json.load(file).items() if lane["prompt"].startswith(prompt)), {})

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
answer = request["answers"][-1]["text"] if request["answers"] else ""
for name, text in step.pop("write", {}).items():
    if text is None:
        if os.path.lexists(name):
            os.remove(name)
        continue
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    with open(name, "w") as file:
        file.write(text.replace("$ANSWER", answer))
if "shell" in step:
    import subprocess  # It takes as long to load as all the rest takes to run.

    done = subprocess.run(step["shell"], shell=True, capture_output=True, text=True)
    step.setdefault("summary", f"exit {done.returncode}: {done.stdout}{done.stderr}")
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
print(json.dumps({**report, **step}))
