"""This package holds the commands that back up, restore, recover, move and archive a persona, and manage its nodes."""
