"""The evidence log: every robot's readings, and the records that say what they are worth."""
