"""This module recovers the persona from a damaged ledger, by copying what can still be read into a new one."""
