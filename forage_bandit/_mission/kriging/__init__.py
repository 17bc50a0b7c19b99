"""The map of the field, as it is shown: local kriging from the places of the readings."""
