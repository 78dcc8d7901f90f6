"""This module reads visits from the ledger: their state, their lanes, and the entries that they hold."""
