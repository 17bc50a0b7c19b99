"""The posterior of the sources themselves, for a mission that is told their kind."""
