"""This package holds the two ways of talking to the agent from a terminal: the chat, and the one-shot `say`."""
