"""Lists the values of `land.forge`. Every command reads this as it starts, so it imports no forge."""

FORGES = {
    "github": "relay_events.forges.github:GitHub",
    "gitea": "relay_events.forges.gitea:Gitea",
    "forgejo": "relay_events.forges.gitea:Gitea",
}
