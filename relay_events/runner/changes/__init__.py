"""Works on a lane's commits: steps, merges, branches, secrets, and sharing them between machines."""
