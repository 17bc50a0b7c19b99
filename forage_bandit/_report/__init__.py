"""Pictures and pages: the only layer that imports matplotlib."""
