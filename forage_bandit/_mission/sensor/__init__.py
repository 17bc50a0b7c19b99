"""All statistics of the sensor itself: its noise, its background, its lag and its faults."""
