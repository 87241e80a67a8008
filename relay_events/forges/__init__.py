"""Pull requests and tickets on GitHub, Gitea and Forgejo."""
