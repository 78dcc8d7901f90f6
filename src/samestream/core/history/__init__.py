"""The rules for showing the ledger to its owner."""
