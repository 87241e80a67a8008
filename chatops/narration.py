"""An event in a sentence, for every face that tells a lane's story. The words are plain text, not yet escaped."""

from chatops.phrases import judge
from relay_events.aggregates import access, erasure, landing, run, signoff, talk
from relay_events.aggregates.base import Event
from relay_events.aggregates.catalogue import EVENTS
from relay_events.aggregates.decision import events as decision
from relay_events.aggregates.lane import elsewhere, pull_request, ticket
from relay_events.aggregates.lane import events as lane
from relay_events.aggregates.records import Grounds
from relay_events.aggregates.review import events as review
from relay_events.projections.shapes import Json

_SENTENCES: dict[type[Event], str] = {
    lane.LaneStarted: "{who} started it",
    lane.RequirementWithdrawn: "{who} took back the requirement {requirement}: {text}",
    lane.LanePaused: "{reason}",
    lane.LaneBlocked: "Blocked: {reason}",
    lane.LaneTaken: "{who} took it, to work on {branch}",
    lane.LaneGiven: "{who} gave it back",
    lane.LaneReverted: "{reason}",
    lane.RevertUndone: "Its revert was undone, so its change is on the base again",
    lane.LaneRetried: "{who} retried it",
    lane.LaneUnblocked: "The base has moved, so it is checked again",
    lane.LaneCancelled: "{reason}",
    lane.DependencyRemoved: "No longer waits for lane {lane}",
    lane.ChangeDropped: "It was dropped from the base",
    lane.ChangeFound: "Its change is on the base, as of {commit:.10}",
    lane.LaneDelayed: "{reason}",
    lane.LandingHeld: "Cannot land yet: {reason}",
    lane.ResourceAwaited: "{reason}",
    lane.ResourceRestored: "What it waited for is there again",
    run.RunClaimed: "The worker {worker} took run {name}",
    pull_request.OfferPushed: "Pushed the gated commit {commit:.10}",
    pull_request.OfferWithdrawn: "Back to the gate. {reason}",
    pull_request.PullRequestOpened: "Opened the pull request {url}",
    pull_request.PullRequestAwaited: "{reason}",
    pull_request.PullRequestChangesRequested: "{text}",
    pull_request.QueueJoined: "Joined the merge queue",
    pull_request.QueueLeft: "Left the merge queue",
    pull_request.PullRequestMerged: "{who} merged the pull request",
    lane.NoteAdded: "Worth knowing: {text}",
    lane.AssumptionMade: "Assumed ({assumption}): {text}",
    lane.PromptAnswered: "Answered: {answer}",
    decision.CheckRequested: "{who} asked for the check of {name}",
    decision.CheckRan: "The check of {name}: {summary}",
    decision.WordsSaid: "{who} said on {name}: {words}",
    decision.AnswerUndone: "{who} undid the answer to {name}",
    decision.AnswerReleased: "The answer to {name} was released",
    decision.DecisionHandedOver: "{who} handed {name} to {to}",
    decision.DecisionTakenBack: "{who} took {name} back",
    decision.DecisionWithdrawn: "{name} was withdrawn. {reason}",
    talk.TalkReplied: "Relay replied on the pull request: {text}",
    review.LaneJoined: "Waits for the owners' review {name}",
    review.ReviewApproved: "{who} approved it in {name}",
    review.ChangesRequested: "{who} asked for changes in {name}: {text}",
    review.ReviewUndone: "{who} undid what they had said in {name}",
    review.OwnerAsked: "{who} asked in {name}: {text}",
    review.AgentReplied: "The agent replied in {name}: {text}",
    signoff.ReleaseSigned: "{who} signed off {range}: {meaning}",
    access.AccessRequested: "{who} asked for access",
    access.AccessGranted: "{who} let {person} in",
    access.AccessDeclined: "{who} declined to let {person} in",
    access.AccessRevoked: "{who} took away the access of {person}",
    erasure.EvidenceErased: "{who} erased the evidence {hash}",
    landing.LandingGivenUp: "The landing was given up. {reason}",
}


def narrate(entry: Json) -> str | None:
    """None for an event that is only bookkeeping."""
    kind, data, name = EVENTS[entry["type"]], entry["data"], entry["stream"].partition(":")[2]
    actor = entry["actor"]
    who, via = actor["name"] + (" (spoken)" if actor.get("spoken") else ""), actor.get("via")
    if sentence := _SENTENCES.get(kind):
        return sentence.format_map({"person": data.get("name"), **data, "who": who, "name": name})
    match event := kind.model_validate(data):
        case lane.LaneAdded():
            return (
                f"{who} {f'accepted, as a part of lane {event.part_of}' if event.part_of else 'added'}: {event.prompt}"
            )
        case talk.TalkSaid():
            return f"{who} wrote {'on its pull request' if event.comment else 'in its thread'}: {event.words}"
        case pull_request.ReviewsRequestedAgain():
            return f"Asked {', '.join(event.logins)} to review it again"
        case ticket.TicketTold() if event.state:
            return "Closed its ticket" if event.state == "closed" else "Opened its ticket again"
        case ticket.TicketTold(news="landed" | "cancelled" | "answered" | "split" | "reverted" | "dropped"):
            return "Told its ticket"
        case lane.LaneSplit():
            return f"Split into lanes {', '.join(map(str, event.parts))}"
        case lane.AssumptionCorrected():
            where = f"lane {event.follow_up}" if event.follow_up else f"the requirement {event.requirement}"
            return f"{who} corrected {event.assumption}, with {where}"
        case lane.RiskFlagged() if event.declared:
            return f"An agent says that this cannot be undone: {'; '.join(event.declared)}"
        case lane.RequirementAdded() if not event.review:
            return f"{who} added a requirement: {event.text}"
        case decision.DecisionHeld() | review.ReviewHeld():
            return f"{who} put {name} on hold" + (f": {event.note}" if event.note else "")
        case decision.DecisionHoldLifted() | review.ReviewHoldLifted():
            return f"{who} lifted the hold of {' and '.join(event.people)} on {name}"
        case lane.DependenciesAdded():
            return f"Waits for lane {', '.join(map(str, event.after))}"
        case elsewhere.OtherLaneAwaited():
            return elsewhere.Awaited(event.other, event.standing).trouble or f"Waits for {event.other}"
        case elsewhere.OtherLaneReleased(outcome="waived"):
            return f"{who} let it go on without {event.other}"
        case elsewhere.OtherLaneReleased():
            verb = "has" if event.outcome == "landed" else "was"
            return f"No longer waits for {event.other}, which {verb} {event.outcome}"
        case decision.DecisionRerouted():
            cause = f"{', '.join(event.viewers)} can only look" if event.viewers else "Owners or people have changed"
            return f"{cause}, so {name} is for {' or '.join(event.route.to)}, unless it is handed to another"
        case lane.AgentReported(stage="plan" | "build") if event.verdict != "ask":
            return f"{event.stage.title()}: {event.summary}"
        case lane.StepCommitted(step=step):
            paths, by = step.work.paths, f", by {', '.join(step.by)}" if step.by else ""
            return f"Step {step.number}{by}: {', '.join(paths[:6])}{' and more' if len(paths) > 6 else ''}"
        case lane.WorkChecked(check=check):
            result: str = "was inconclusive" if check.result == "inconclusive" else check.result
            if result == "failed" and check.by in ("vet", "test", "review", "second") and not check.codes:
                result = "asked for changes"
            coded = f" ({', '.join(check.codes)})" if check.codes else ""
            return f"{judge(data['check'])} {result}{coded}: {check.summary}"
        case lane.KeyTurned(grounds=Grounds() as grounds):
            return f"Relay turned the test key for step {event.step}: {grounds.in_words}"
        case lane.KeyTurned():
            return f"The {event.key} key is held for step {event.step}"
        case lane.EditsApproved() if via == "forge":
            return f"{who} approved the pull request"
        case lane.WorkSentBack():
            return f"Sent back to {event.to.title()}"
        case lane.LaneLanded():
            outside = ", outside the gate" if event.outside_gate else ""
            return f"Landed as {event.commit[:10]}{outside}" if event.commit else "Its change was there already"
        case decision.DecisionRaised():
            return f"{name} {event.question.kind.title()}: {event.question.title}"
        case decision.ForkBuilt():
            return f"Option {event.option} of {name} was built: {event.check.summary}"
        case decision.DecisionAnswered() | decision.AnswerOverturned():
            return f"{who} {event.type.partition('.')[2]} {name}, via {via}: {event.answer.text}"
    return None
