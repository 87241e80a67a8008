"""`relay init` and `relay doctor`."""
