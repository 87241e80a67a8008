"""What Relay receives from a chat service, and what it owes to one."""
