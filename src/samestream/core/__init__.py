"""Every decision that Samestream makes, as pure functions with no I/O, no clock and no randomness.

Read `fold.py` first. It turns the ledger's entries (`entries.py`) into what a model sees, by the table in `kinds.py`.
Each folder holds the rules of one subject.
"""
