"""Commands on lanes: people's, and the runner's."""
