"""A turn: the loop that answers messages, the ways in which it ends, and the notices that follow it."""
