"""The search for every hot spot, which ends in an all-clear if there is none."""
