"""The rules for a sleep, a settle and a snapshot: which turns they cover, and what the model answers."""
