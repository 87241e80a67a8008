"""Pull requests on GitHub, Gitea and Forgejo."""
