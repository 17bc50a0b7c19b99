"""The mission's saved state, and the migrations of its earlier versions."""
