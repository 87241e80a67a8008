"""The hash-chained log and the evidence store, on JetStream or local files."""
