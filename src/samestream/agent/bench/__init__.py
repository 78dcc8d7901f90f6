"""The upkeep of a bench: its head, and its size in tokens."""
