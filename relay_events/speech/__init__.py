"""Speech to text, on this machine. Only the child process in `child/` imports the libraries of the extra."""
