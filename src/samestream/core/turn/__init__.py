"""The rules for a turn: its limits, which one comes next, and what becomes of calls that were cut off."""
