"""Rules and offers."""

from aiohttp import web

from chatops.web.visit import NUMBER, Visit, done, threaded
from relay_events.aggregates.rule import Rule, RuleUsed
from relay_events.application import rules
from relay_events.audit.answers import Answers
from relay_events.projections.rules import rule_row

RULE = f"/rules/{{rule:L{NUMBER}}}"
USES_SHOWN = 50
_CHANGES = {
    "accept": (rules.accept, "{} is in force."),
    "delete": (rules.delete, "{} is deleted, so Relay asks again. Restore undoes that."),
    "restore": (rules.restore, "{} is back as it was."),
}
routes = web.RouteTableDef()


@routes.get("/rules")
@threaded
def listing(visit: Visit) -> web.Response:
    every = visit.relay.views.rules(deleted=True)
    return visit.page("rules.html", rules=every, switches=dict(visit.relay.settings().ask))


@routes.get(RULE)
@threaded
def rule_page(visit: Visit) -> web.Response:
    views, rule = visit.relay.views, visit.relay.app.snapshots.get(Rule, visit.path["rule"])
    history = list(views.events(stream=rule.stream))
    older_uses = {event["position"] for event in [e for e in history if e["type"] == RuleUsed.type][:-USES_SHOWN]}
    answers = Answers(views, visit.relay.journal.evidence, views.progress().position)
    return visit.page(
        "rule.html",
        rule=rule_row(rule),
        sources=filter(None, (answers.at(source, history[0]["position"]) for source in rule.offered.sources)),
        history=[event for event in history if event["position"] not in older_uses],
    )


@routes.post(f"{RULE}/{{verb:accept|delete|restore}}")
@threaded
def change(visit: Visit) -> web.Response:
    command, message = _CHANGES[visit.path["verb"]]
    visit.do(command, visit.path["rule"])
    return done(message.format(visit.path["rule"]))
