"""Files in the talk: those that come with a message, and those that a reply carries."""
