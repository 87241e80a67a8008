"""A review's state and its events."""

from relay_events.aggregates.review.review import Diffs, Given, Item, Review

__all__ = ["Diffs", "Given", "Item", "Review"]
