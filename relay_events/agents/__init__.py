"""One small adapter per agent program, and the briefs that agents are given."""
