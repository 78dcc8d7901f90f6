"""Entries, the fold and every other decision. No I/O, no clock."""
