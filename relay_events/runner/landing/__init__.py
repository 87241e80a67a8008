"""Takes lanes through the gate and onto the base."""
