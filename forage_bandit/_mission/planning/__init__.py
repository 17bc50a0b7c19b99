"""Where the default policy goes when its limits alone would waste travel."""
