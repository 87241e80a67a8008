"""The terminal as a place to work: lanes that move, the hand, and one key per action."""
