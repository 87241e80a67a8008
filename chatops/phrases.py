"""Words that every face shares. They are plain text, not yet escaped."""

from relay_events.projections.shapes import Json

LINKS = {
    "declared": "the agent cited it for this line",
    "step": "it was new to the run that wrote this line",
    "lane": "it was in force in the lane",
}
"""How a decision is linked to a line, strongest first."""

NOT_CONFIRMED = "This does not confirm, so the change will not land as it is."
ASSUMED = "Assumed without asking"
UNCHANGED = "Nothing has changed since then."

_JUDGES = {
    "relay": "Relay's check",
    "vet": "Vetting",
    "test": "The test agent",
    "review": "Review",
    "second": "Second review",
    "forge": "The forge's checks",
}


def problem_text(entry: Json) -> str:
    """A report of a problem that landed, or of a revert. The lane's own story has it as a note."""
    data, who = entry["data"], entry["actor"]["name"]
    if "reason" in data:
        return f"Lane {entry['lanes'][0]} is no longer on the base. {data['reason']}"
    return f"{who} found a problem that lane {data['lane']} landed, at {data['path']}:{data['line']}: {data['text']}"


def taken_text(by: str, branch: str, remote: str | None) -> str:
    """How to work on a taken lane, for a face that has no checkout."""
    get, put = (f"`git fetch {remote}` and ", ", push") if remote else ("in the project's repository, ", "")
    return f"{by} has it. To work on it, {get}`git switch {branch}`. Then commit{put} and give the lane back."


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


def assumption_text(assumed: Json) -> str:
    """What an agent chose without asking, and any correction of it."""
    text = f"{assumed['id']}: {assumed['text']}"
    if not assumed["correction"]:
        return text
    where = f" in lane {assumed['follow_up']}" if assumed["follow_up"] else ""
    return f"{text} (corrected by {assumed['corrected_by']}{where}: {assumed['correction']})"


def correction_text(lane: int, assumed: Json) -> str:
    """What came of a correction that was just made."""
    if assumed["follow_up"]:
        return f"Lane {lane} has ended, so lane {assumed['follow_up']} follows it up with your correction."
    return f"Lane {lane} has your correction as the requirement {assumed['requirement']}."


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


def requirement_link(requirement: Json) -> str:
    """What ties a requirement to a line: who added it, and whether the agent cited it. Empty if nothing does."""
    added = [origin(requirement), "new to this step" * requirement["fresh"]] if requirement["id"] else []
    return "; ".join(filter(None, [*added, "cited for this line" * requirement["declared"]]))


def judge(check: Json) -> str:
    """Who made a check."""
    return "The gate" if (check["stage"], check["by"]) == ("land", "relay") else _JUDGES[check["by"]]
