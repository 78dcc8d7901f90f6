"""The rules for which turn comes next, and for a turn that a crash cut off."""
