"""This module reads a reply's Markdown into styled text, from which each chat app makes its own format."""
