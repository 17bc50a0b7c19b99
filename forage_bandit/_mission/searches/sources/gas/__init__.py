"""Where gas leaks: the air of the floor, its flow, and the gas that this carries."""
