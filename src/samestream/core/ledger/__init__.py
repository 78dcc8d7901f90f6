"""The rules that make the ledger a chain which can be verified."""
