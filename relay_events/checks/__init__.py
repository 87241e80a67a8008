"""What code can decide about a change: a diff in, findings out."""
