"""A strict stand-in for Slack, on loopback. Start at `standin.Slack`; `people.Person` acts, `faults.Faults` breaks."""
