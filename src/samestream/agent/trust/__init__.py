"""A visit's contract at work: what the visit may reach, what it starts with, and how it closes."""
