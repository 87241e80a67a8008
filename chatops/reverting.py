"""What every face tells a person before they revert a lane."""

from typing import NamedTuple

from relay_events.aggregates.lane import Lane
from relay_events.application.lanes.reverts import check_revertible
from relay_events.audit.revert_impact import RevertImpact, revert_impact
from relay_events.bootstrap import Relay


class RevertPreview(NamedTuple):
    impact: RevertImpact
    warnings: list[str]


def preview_revert(relay: Relay, number: int) -> RevertPreview:
    """Refuse a lane that cannot be reverted, or try its revert on the newest base.

    A server or a runner fetches that by itself, and a form in Slack cannot wait for the network.
    """
    check_revertible(lane := relay.app.snapshots.get(Lane, number))
    is_fetched = relay.projects.serving or relay.projects.leads(relay)
    tip = relay.bases.current.tip() if is_fetched else relay.bases.newest_tip()
    impact = revert_impact(relay.repo, relay.views, lane, tip)
    return RevertPreview(impact, _warnings(number, impact))


def _warnings(lane: int, impact: RevertImpact) -> list[str]:
    lines = []
    for each in impact.built_on:
        ties = [f"came after lane {lane}"] * each.after + [f"changes {', '.join(each.files[:5])} too"] * bool(
            each.files
        )
        state = "landed later" if each.landed else "is under way"
        lines.append(f"Lane {each.lane} {state}, and {' and '.join(ties)}: {' '.join(each.prompt.split())[:100]}")
    lines = lines or [f"No later lane built on lane {lane}."]
    if files := ", ".join(impact.conflicts[:5]):
        lines.append(f"It conflicts with later changes to {files}. A builder will resolve that, and be reviewed.")
    return [*lines, *impact.not_undone]
