"""An event in a sentence, for every face that tells a lane's story. The words are plain text, not yet escaped."""

from relay_events.projections.shapes import Json

LINKS = {
    "declared": "the agent cited it for this line",
    "step": "it was new to the run that wrote this line",
    "lane": "it was in force in the lane",
}
"""How a decision is linked to a line, strongest first."""

NOT_CONFIRMED = "This does not confirm, so the change will not land as it is."
UNCHANGED = "Nothing has changed since then."

_JUDGES = {
    "relay": "Relay's check",
    "vet": "Vetting",
    "test": "The test agent",
    "review": "Review",
    "second": "Second review",
    "forge": "The forge's checks",
}
_SENTENCES = {
    "lane.added": "{who} added: {prompt}",
    "lane.started": "{who} started it",
    "lane.requirement_withdrawn": "{who} took back the requirement {requirement}: {text}",
    "lane.paused": "{reason}",
    "lane.blocked": "Blocked: {reason}",
    "lane.retried": "{who} retried it",
    "lane.unblocked": "The base has moved, so it is checked again",
    "lane.cancelled": "{reason}",
    "lane.freed": "No longer waits for lane {lane}",
    "lane.dropped": "It was dropped from the base",
    "lane.found": "Its change is on the base, as of {commit:.10}",
    "lane.delayed": "{reason}",
    "lane.held": "Cannot land yet: {reason}",
    "lane.stranded": "{reason}",
    "run.claimed": "The worker {worker} took run {name}",
    "lane.offer_pushed": "Pushed the gated commit {commit:.10}",
    "lane.offer_withdrawn": "Back to the gate. {reason}",
    "lane.pull_request_opened": "Opened the pull request {url}",
    "lane.pull_request_awaited": "{reason}",
    "lane.pull_request_changes_requested": "{text}",
    "lane.pull_request_merged": "{who} merged the pull request",
    "lane.key_turned": "The {key} key is held for step {step}",
    "lane.noted": "Worth knowing: {text}",
    "decision.check_requested": "{who} asked for the check of {name}",
    "decision.check_ran": "The check of {name}: {summary}",
    "decision.said": "{who} said on {name}: {words}",
    "decision.undone": "{who} undid the answer to {name}",
    "decision.released": "The answer to {name} was released",
    "decision.passed": "{who} handed {name} to {to}",
    "decision.taken_back": "{who} took {name} back",
    "decision.withdrawn": "{name} was withdrawn. {reason}",
    "talk.said": "{who} wrote in its thread: {words}",
    "review.joined": "Waits for the owners' review {name}",
    "review.approved": "{who} approved it in {name}",
    "review.changes_requested": "{who} asked for changes in {name}: {text}",
    "review.undone": "{who} undid what they had said in {name}",
    "review.asked": "{who} asked in {name}: {text}",
    "review.replied": "The agent replied in {name}: {text}",
    "signoff.signed": "{who} signed off {range}: {meaning}",
    "evidence.erased": "{who} erased the evidence {hash}",
    "landing.given_up": "The landing was given up. {reason}",
}


def narrate(entry: Json) -> str | None:
    """None for an event that is only bookkeeping."""
    data, who, name = entry["data"], entry["actor"]["name"], entry["stream"].partition(":")[2]
    if sentence := _SENTENCES.get(entry["type"]):
        return sentence.format_map({**data, "who": who, "name": name})
    match entry["type"]:
        case "lane.told" if not data["review"]:
            return f"{who} added a requirement: {data['text']}"
        case "decision.held" | "review.held":
            return f"{who} put {name} on hold" + (f": {data['note']}" if data["note"] else "")
        case "decision.hold_lifted" | "review.hold_lifted":
            return f"{who} lifted the hold of {' and '.join(data['people'])} on {name}"
        case "lane.queued":
            return f"Waits for lane {', '.join(map(str, data['after']))}"
        case "lane.reported" if data["stage"] in ("plan", "build") and data["verdict"] != "ask":
            return f"{data['stage'].title()}: {data['summary']}"
        case "lane.stepped":
            paths = data["step"]["work"]["paths"]
            by = f", by {', '.join(people)}" if (people := data["step"].get("by")) else ""
            return f"Step {data['step']['number']}{by}: {', '.join(paths[:6])}{' and more' if len(paths) > 6 else ''}"
        case "lane.checked":
            return _check(data["check"])
        case "lane.approved" if entry["actor"]["via"] == "forge":
            return f"{who} approved the pull request"
        case "lane.sent_back":
            return f"Sent back to {data['to'].title()}"
        case "lane.landed":
            outside = ", outside the gate" if data["outside_gate"] else ""
            return f"Landed as {data['commit'][:10]}{outside}" if data["commit"] else "Its change was there already"
        case "decision.raised":
            return f"{name} {data['question']['kind'].title()}: {data['question']['title']}"
        case "decision.fork_built":
            return f"Option {data['option']} of {name} was built: {data['check']['summary']}"
        case "decision.answered" | "decision.overturned":
            verb = entry["type"].partition(".")[2]
            return f"{who} {verb} {name}, via {entry['actor']['via']}: {data['answer']['text']}"
    return None


def problem_text(entry: Json) -> str:
    """A report of a problem that landed. The lane's own story has it as a note."""
    data, who = entry["data"], entry["actor"]["name"]
    return f"{who} found a problem that lane {data['lane']} landed, at {data['path']}:{data['line']}: {data['text']}"


def request_story(request: Json) -> list[tuple[str, str]]:
    """An owner's request for changes and what came of it, as who spoke and what they said."""
    story = [(f"{request['by']} asked in {request['review']}", request["text"])]
    story += [("The builder replied", reply) for reply in request["replies"]]
    if request["withdrawn_by"]:
        story.append(("Taken back", f"by {request['withdrawn_by']}"))
    elif score := request["score"]:
        story.append(
            (
                f"The review agent finds it {'met' if score['met'] else 'not met'}",
                score["evidence"] or "It gave no evidence.",
            )
        )
    return story


def hold_text(hold: Json) -> str:
    return f"{hold['by']} has put this on hold" + (f": {hold['note']}" if hold["note"] else ".")


def requirements(lane: Json) -> list[tuple[int, str, Json | None]]:
    """Each of a lane's requirements: its number, its text and, if a person added it, the record of that."""
    added = {each["number"]: each for each in lane["added"]}
    texts = lane["contract"]["requirements"] if lane["contract"] else [each["text"] for each in lane["added"]]
    return [(number, text, added.get(number)) for number, text in enumerate(texts, 1)]


def origin(added: Json) -> str:
    """Where an added requirement came from."""
    return f"{added['id']}, " + (
        f"asked by {added['by']} in {added['review']}" if added["review"] else f"added by {added['by']}"
    )


def judge(check: Json) -> str:
    """Who made a check."""
    return "The gate" if (check["stage"], check["by"]) == ("land", "relay") else _JUDGES[check["by"]]


def _check(check: Json) -> str:
    codes = list(dict.fromkeys(finding["code"] for finding in check["findings"] if finding["code"]))
    result = "was inconclusive" if check["result"] == "inconclusive" else check["result"]
    coded = f" ({', '.join(codes)})" if codes else ""
    return f"{judge(check)} {result}{coded}: {check['summary']}"
