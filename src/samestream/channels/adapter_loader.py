"""This module finds the adapter of a chat app by the app's name, and makes it from the config."""
