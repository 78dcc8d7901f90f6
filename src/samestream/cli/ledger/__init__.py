"""This package holds the command that verifies the ledger."""
