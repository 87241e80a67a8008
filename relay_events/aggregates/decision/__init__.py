"""A decision's state and its events."""

from relay_events.aggregates.decision.decision import CANCEL_LANE, GO_AHEAD, REVERSIBLE_ROUTE, Decision, Saying

__all__ = ["CANCEL_LANE", "GO_AHEAD", "REVERSIBLE_ROUTE", "Decision", "Saying"]
