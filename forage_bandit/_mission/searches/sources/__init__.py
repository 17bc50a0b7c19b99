"""The search for the sources themselves, by the physics of their kind."""
