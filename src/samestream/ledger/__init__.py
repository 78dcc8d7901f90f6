"""This package stores the ledger in SQLite or PostgreSQL, and holds every query that reads it.

Start with `store`, which appends and reads entries, and `schema`, which explains the tables.
"""
