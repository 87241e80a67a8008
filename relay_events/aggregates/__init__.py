"""Events and invariants, with no I/O."""
