"""A lane's state, its events, and what each event changes."""

from relay_events.aggregates.lane.lane import Lane

__all__ = ["Lane"]
