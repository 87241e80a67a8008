"""The log, the evidence and the workers' queue on NATS JetStream."""
