"""Bandit policies. Below the public `Policy`, arms are the indices 0, 1, ..."""
