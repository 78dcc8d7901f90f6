"""Forgetting and erasing: planning what goes, taking it away, and scrubbing the database's files."""
