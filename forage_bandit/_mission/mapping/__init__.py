"""Follows new maps and jumps of the pose, and moves the readings with them."""
