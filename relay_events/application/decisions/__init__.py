"""Commands on decisions: asking, answering and releasing."""
