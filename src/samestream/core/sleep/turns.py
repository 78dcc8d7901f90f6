"""When a sleep is due, and which turns it replaces."""
