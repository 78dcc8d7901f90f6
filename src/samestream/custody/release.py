"""This module deletes the copies of a ledger that a move has left behind, which no erase can reach."""
