"""This package holds the rules for chat apps: which messages are answered, and how a reply is styled and split."""
