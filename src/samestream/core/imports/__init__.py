"""This package holds the rules of importing from other programs: what may change, and which messages count."""
