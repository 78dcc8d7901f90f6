"""Storage for the ledger."""
