"""Decides what a function earns. Knows nothing of notebooks, sandboxes or gradebooks."""
