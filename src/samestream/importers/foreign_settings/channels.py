"""This module translates a chat app in another program's settings into a `[channels.NAME]` table."""
