"""The Markdown files and their versions on the ledger."""
