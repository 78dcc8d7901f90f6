"""This package holds the rules of custody: which copy of a ledger is the persona, and how a move hands that over."""
